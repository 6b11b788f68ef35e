import kleur from "kleur";
import type { ApprovalRequest, Person } from "../../../agent/types.ts";
import { literal } from "../../literal.ts";
import { indent } from "../view/blocks.ts";
import { drawDiff, hunkRows } from "../view/diff.ts";
import { markdown } from "../view/markdown.ts";
import { hang } from "../view/text.ts";
import type { Answer, Question } from "./card.ts";

export type Ask = (question: Question, signal: AbortSignal) => Promise<Answer | undefined>;

const inline = (text: string) => literal(text).replaceAll("\n", "‹LF›");

/** Each line starts with a mark, so that a new line cannot pass for a wrapped one, nor for a part of the card. */
function quoted(text: string, width: number): string[] {
  return literal(text)
    .split("\n")
    .flatMap((line) =>
      hang(
        kleur.dim("» "),
        line.replace(/‹[^‹›]*›/g, (name) => kleur.inverse(name)),
        width,
      ),
    );
}

/** The arguments that the summary does not already give in full. */
function otherArguments({ summary, change, arguments: given }: ApprovalRequest): string[] {
  if (change) return [];
  return Object.entries(given)
    .filter(([, value]) => value !== summary)
    .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`);
}

export function approvalQuestion(request: ApprovalRequest): Question {
  const { tool, summary, reason, change, remember } = request;
  const { command } = request.arguments;
  // The command comes from the arguments, which are what will run; a summary may be shortened.
  const subject = tool === "bash" && typeof command === "string" ? [command] : [summary, ...otherArguments(request)];
  const rows = hunkRows(change?.diff ?? "");
  const body = (width: number) => [...subject.flatMap((text) => quoted(text, width)), ...drawDiff(rows, width)];
  const always = { key: "a", label: `Always allow ${remember.map(inline).join(", ")}` };
  return {
    title: `Allow ${inline(tool)}?`,
    body: lastOf(body),
    cuttable: change !== undefined,
    reason: inline(reason),
    choices: [
      { key: "y", label: "Yes, once" },
      ...(remember.length > 0 ? [always] : []),
      { key: "n", label: "No, and say why", asks: "Why not, or what instead? (optional)" },
    ],
    details: (width) => {
      const given = change ? body(width - 2) : quoted(JSON.stringify(request.arguments, null, 2), width - 2);
      return [kleur.bold(inline(tool)), ...given, ...hang("", kleur.dim(inline(reason)), width - 2)].map(indent);
    },
  };
}

/** A card is drawn at every key, and a diff can be long. */
function lastOf(draw: (width: number) => string[]): (width: number) => string[] {
  let last: { width: number; lines: string[] } | undefined;
  return (width) => {
    if (last?.width !== width) last = { width, lines: draw(width) };
    return last.lines;
  };
}

export function trustQuestion(folder: string, files: readonly string[]): Question {
  return {
    title: "Trust this project?",
    body: (width) => [...hang("", inline(folder), width), ...files.flatMap((file) => quoted(file, width))],
    reason: "These files can start programs, loosen the rules, and send your code to another server.",
    choices: [
      { key: "y", label: "Yes, use them" },
      { key: "n", label: "No, go on without them" },
    ],
  };
}

function planQuestion(plan: string, alreadyShown: boolean): Question {
  return {
    title: "Build this plan?",
    body: lastOf((width) => (alreadyShown ? [kleur.dim("The plan is above.")] : markdown(plan, width))),
    choices: [
      { key: "y", label: "Yes, build it" },
      { key: "a", label: "Yes, and add a note", asks: "Your note:" },
      { key: "n", label: "No, send it back", asks: "What should change? (nothing ends the turn)" },
    ],
  };
}

/** The person at this terminal. `lastReply` is the model's latest text, which is often the plan itself. */
export function personAt(ask: Ask, lastReply: () => string): Person {
  return {
    async approve(request, signal) {
      const answer = await ask(approvalQuestion(request), signal);
      if (answer?.key === "y") return { answer: "once" };
      if (answer?.key === "a") return { answer: "always" };
      return { answer: "no", reason: answer?.text || undefined };
    },
    async reviewPlan(plan, signal) {
      const answer = await ask(planQuestion(plan, lastReply().includes(plan.trim())), signal);
      return { approved: answer !== undefined && answer.key !== "n", note: answer?.text || undefined };
    },
  };
}
