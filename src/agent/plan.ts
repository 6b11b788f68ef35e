import type { Mode } from "../config/choices.ts";
import type { PlanStep } from "./events.ts";

const MOST_STEPS = 20;

/** What the model is told when the mode changes. It rides on the next request, so that the cached prefix stays. */
export function modeNote(from: Mode | undefined, to: Mode): string | undefined {
  if (from === to) return undefined;
  if (to === "plan") return "Plan mode: change nothing. Look as needed, then reply with a short numbered plan.";
  if (to === "read-only") return "Read-only mode: change nothing.";
  return from === "plan" || from === "read-only" ? "You may change files now." : undefined;
}

/** The items of a plan's outermost list, each with the lines under it. Empty when it has no list. */
export function stepsOf(plan: string): PlanStep[] {
  const prose = plan.replace(/^\s*```[\s\S]*?^\s*```/gm, "");
  const marker = [/^(?:#+ |\*\*)?\d+[.)] +/m, /^[-*] +/m].find((pattern) => pattern.test(prose));
  const items = marker ? prose.split(new RegExp(marker, "gm")).slice(1) : [];
  const texts = items.map(
    (item) =>
      item
        .split(/\n\n(?=\S)/)[0]
        ?.replaceAll("**", "")
        .replace(/\s+/g, " ")
        .trim() ?? "",
  );
  return texts
    .filter(Boolean)
    .slice(0, MOST_STEPS)
    .map((text) => ({ text, done: false }));
}
