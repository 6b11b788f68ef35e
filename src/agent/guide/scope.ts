import type { Parts } from "../parts.ts";
import { isBuiltIn, isGuided } from "../prompts.ts";

/** Whether a request names a tool that the person has added, or its server. The guide knows nothing of such tools. */
function callsForTool(request: string, { tools }: Parts): boolean {
  const added = tools.filter(({ listed, spec }) => (listed || spec.name.includes("__")) && !isBuiltIn(spec.name));
  const words = new Set(request.toLowerCase().split(/[^\w-]+/));
  const hasAddress = /https?:\/\//.test(request) && added.some(({ spec }) => spec.parameters.properties?.url);
  return (
    hasAddress ||
    added.some(({ spec }) => [spec.name, ...spec.name.split("__")].some((name) => words.has(name.toLowerCase())))
  );
}

/** Whether the guide leads the model through this request. */
export function isLed(request: string, parts: Parts): boolean {
  return (
    isGuided(parts.speaker.model.info) &&
    !["plan", "read-only"].includes(parts.guard.mode) &&
    !callsForTool(request, parts)
  );
}
