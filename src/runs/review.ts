import { timeLimit } from "../base/abort.ts";
import { messageOf } from "../base/errors.ts";
import { estimateTokens } from "../base/text.ts";
import { configPath } from "../config/paths.ts";
import { addSecret, isSecretPath, maskSecrets } from "../guard/secrets.ts";
import { storedKeys } from "../model/keys.ts";
import { conditionsFor } from "../model/traits.ts";
import type { Model } from "../model/types.ts";
import { capText } from "../workspace/output.ts";
import { changesIn, diffOf, type Span } from "../workspace/worktree/changes.ts";
import { withModel } from "./model-turn.ts";
import { type Reviewer, readRubric } from "./routes.ts";
import type { Evidence, Host } from "./types.ts";

const REPLY_TOKENS = 1024;
const EVIDENCE_TOKENS = 200;

/** A verdict opens a line, or follows its label. In the middle of a sentence the word could be negated. */
const VERDICT =
  /^[ \t*_#>`[]*(?:(?:\{\s*)?"?(?:final )?verdict"?[*_\s]*:[\s*_`"]*)?(approve|reject)(?:e?d)?[*_`"\]]*(?=[ \t]*(?:$|[.,:;!}–—-]|because\b))/gim;

const DENIAL = /approved?\W{1,6}(no|false)\W{0,6}$/im;

/** Undefined when the reply has no verdict, or both. */
export function verdictIn(reply: string): boolean | undefined {
  const said = reply.replace(/<think>[\s\S]*?(<\/think>|$)/g, "");
  const found = new Set([...said.matchAll(VERDICT)].map(([, word = ""]) => word.toLowerCase()));
  const wavers = found.has("approve") && (said.includes("REJECT") || DENIAL.test(said));
  return found.size === 1 && !wavers ? found.has("approve") : undefined;
}

async function shownDiff(span: Span): Promise<string> {
  const paths = (await changesIn(span)).map(({ path }) => path);
  const secret = paths.filter(isSecretPath);
  if (secret.length === 0) return diffOf(span);
  const others = paths.filter((path) => !isSecretPath(path));
  const diff = others.length > 0 ? await diffOf(span, ["--", ...others]) : "";
  return `${diff}\nAlso changed, and not shown because they hold secrets: ${secret.join(", ")}`;
}

async function ask(
  model: Model,
  reviewer: Reviewer,
  request: string,
  signal: AbortSignal,
): Promise<Omit<Evidence, "kind" | "name">> {
  const system = readRubric(configPath("reviewer.md"));
  const content = maskSecrets(
    [reviewer.rubric && `# Rubric\n${reviewer.rubric}`, request].filter(Boolean).join("\n\n"),
  );
  const room = model.info.context - estimateTokens(system + content);
  // A change that was shown only in part cannot be approved.
  if (room < REPLY_TOKENS / 4)
    return { passed: false, output: `The change does not fit a window of ${model.info.context} tokens.` };
  // Thinking counts against the limit, and some models cannot switch it off.
  const { effort = "off" } = conditionsFor(model.info, reviewer.settings.effort);
  const { text, stop } = await model.chat({
    messages: [
      { role: "system", content: system },
      { role: "user", content },
    ],
    maxTokens: Math.min(room, effort === "off" ? REPLY_TOKENS : 8 * REPLY_TOKENS),
    effort,
    signal,
  });
  const verdict = stop === "done" ? verdictIn(text) : undefined;
  const output = verdict === undefined ? `The verdict could not be read, which is a rejection.\n${text}` : text;
  return { passed: verdict === true, output: maskSecrets(output).trim() };
}

export interface Case {
  span: Span;
  prompt: string;
  evidence: readonly Evidence[];
  seconds: number;
}

/** One request without tools or history. A reviewer that fails or runs out of time rejects. */
export async function review(
  reviewer: Reviewer,
  { span, prompt, evidence, seconds }: Case,
  host: Host,
): Promise<Evidence> {
  for (const key of storedKeys()) addSecret(key);
  const checks = evidence
    .filter(({ kind }) => kind === "command")
    .map(
      ({ name, passed, output }) => `$ ${name}\n${capText(output, EVIDENCE_TOKENS)}\n(${passed ? "passed" : "failed"})`,
    );
  const request = `# Task\n${prompt}\n\n# Diff\n${await shownDiff(span)}\n\n# Evidence\n${checks.join("\n\n") || "None."}`;
  let name = reviewer.settings.model ?? "reviewer";
  try {
    return await withModel(reviewer.settings, host, async (model) => {
      name = model.info.name;
      return { kind: "reviewer", name, ...(await ask(model, reviewer, request, timeLimit(seconds, host.signal))) };
    });
  } catch (error) {
    host.signal.throwIfAborted();
    return { kind: "reviewer", name, passed: false, output: `No verdict came: ${messageOf(error)}` };
  }
}
