import { messageOf, SatyrnError, withHint } from "../base/errors.ts";
import { estimateTokens } from "../base/text.ts";
import { MASK, maskSecrets } from "../guard/secrets.ts";
import type { Guard, Ruling } from "../guard/types.ts";
import type { ToolCall } from "../model/types.ts";
import type { Checkpoints } from "../workspace/checkpoints/checkpoints.ts";
import { capText } from "../workspace/output.ts";
import { newProblems, type Problem } from "../workspace/source/syntax.ts";
import type { AgentEvent } from "./events.ts";
import type { Action, CallContext, Extension, FileChange, Tool, ToolResult } from "./tool.ts";
import type { Person } from "./types.ts";

export interface Outcome extends ToolResult {
  summary: string;
  /** Why it was not allowed to run. */
  refused?: string;
  /** Why it was not run again outside the sandbox. */
  notRetried?: string;
  /** What its change has left wrong with the file. */
  problems?: Problem[];
}

export interface Circumstances extends CallContext {
  signal: AbortSignal;
  budget: number;
  /** Called before anything that may change a file. */
  beforeChange(paths: string[]): Promise<void>;
}

export interface ExecutorParts {
  tools: readonly Tool[];
  guard: Guard;
  extensions: readonly Extension[];
  person?: Person;
  checkpoints: Checkpoints;
  emit(event: AgentEvent): void;
}

function failure(error: unknown): ToolResult {
  const hint = error instanceof SatyrnError ? error.hint : undefined;
  return { content: withHint({ message: messageOf(error), hint }), failed: true };
}

/** The model sees keys masked, so a change that adds a mask would put it in a key's place. */
function checkMasks(change: FileChange | undefined): void {
  const masks = (text = "") => text.split(MASK).length;
  if (change?.before && masks(change.after) > masks(change.before) && maskSecrets(change.before) !== change.before) {
    throw new SatyrnError(
      `Not changed: ${MASK} stands for a key that you cannot see.`,
      "Leave that line out of your change.",
    );
  }
}

/** The one way from a call to its effects: the guard rules, the person may be asked, and then it runs. */
export class Executor {
  private readonly parts: ExecutorParts;
  /** When the call under way began, after any wait for the person. */
  private started = 0;

  constructor(parts: ExecutorParts) {
    this.parts = parts;
  }

  async execute(call: ToolCall, circumstances: Circumstances): Promise<Outcome> {
    const { tools, extensions } = this.parts;
    const { signal } = circumstances;
    this.parts.emit({ type: "tool_call", name: call.name, arguments: call.arguments });
    return this.report(call, circumstances, async () => {
      const tool = tools.find(({ spec }) => spec.name === call.name);
      if (!tool) throw new SatyrnError(`There is no tool ${call.name}.`);
      const outcome = await this.attempt(call, await tool.prepare(call.arguments, circumstances), circumstances);
      if (outcome.refused) return outcome;
      const { change } = outcome;
      const problems = change ? await newProblems(change.path, change.before, change.after) : [];
      const faults = problems.slice(0, 3).map(({ text }) => text);
      const notes = faults.length > 0 ? [`Now ${change?.path} has a fault: ${faults.join("; ")}`] : [];
      const landed = { ...outcome, unfinished: outcome.unfinished || notes.length > 0 };
      for (const extension of extensions) notes.push((await extension.afterTool?.(call, landed, signal)) ?? "");
      return {
        ...outcome,
        problems,
        unfinished: outcome.unfinished || notes.some(Boolean),
        content: [outcome.content, ...notes].filter(Boolean).join("\n"),
      };
    });
  }

  /** The calls that stand for one that concerns many files, or that names another tool. */
  async expand(call: ToolCall): Promise<ToolCall[]> {
    const tool = this.parts.tools.find(({ spec }) => spec.name === call.name);
    const meant = tool?.forward?.(call.arguments);
    if (meant) return [{ ...call, ...meant }];
    const each = await tool?.expand?.(call.arguments);
    return each?.length ? each.map((args, index) => ({ ...call, id: `${call.id}_${index}`, arguments: args })) : [call];
  }

  /** Tells of a call's result. What `work` throws becomes a failed result, except an interruption. */
  async report(
    call: Omit<ToolCall, "id">,
    { signal, budget }: Pick<Circumstances, "signal" | "budget">,
    work: () => Promise<Outcome>,
  ): Promise<Outcome> {
    const { emit } = this.parts;
    const { name } = call;
    this.started = performance.now();
    const subject = String(call.arguments.path ?? call.arguments.command ?? "");
    const outcome: Outcome = await work().catch((error) => ({
      ...failure(signal.aborted ? "Interrupted." : error),
      summary: subject,
    }));
    // What changes from here until the next action is the person's own work.
    await this.parts.checkpoints.pause();
    const masked = maskSecrets(outcome.content);
    const content = estimateTokens(masked) > budget * 1.25 + 100 ? capText(masked, budget) : masked;
    const { summary, failed = false, change } = outcome;
    if (change) emit({ type: "file_change", ...change });
    const ms = Math.round(performance.now() - this.started);
    emit({ type: "tool_result", name, summary, content, failed, ms, diff: change && maskSecrets(change.diff) });
    return { ...outcome, content };
  }

  private async attempt(call: ToolCall, action: Action, circumstances: Circumstances): Promise<Outcome> {
    const { guard, emit, extensions } = this.parts;
    const { signal, budget } = circumstances;
    const { summary, effects } = action;
    const ruling = await guard.judge(call.name, effects);
    let refused: string | undefined;
    // Hooks go first, so that the person is not asked about what would be blocked anyway.
    if (ruling.verdict !== "deny") for (const each of extensions) refused ??= await each.beforeTool?.(call, signal);
    refused ??= await this.refusal(call, action, ruling, signal);
    if (refused) return { summary, refused, failed: true, content: `Refused: ${refused}` };
    if (JSON.stringify(call.arguments).includes(MASK)) checkMasks(await action.preview?.());
    if (effects.some(({ kind }) => kind !== "read" && kind !== "network"))
      await circumstances.beforeChange(effects.flatMap((effect) => (effect.kind === "write" ? effect.path : [])));
    signal.throwIfAborted();
    emit({ type: "phase", phase: "running" });
    emit({ type: "tool_start", name: call.name, summary });
    const result = await action.run({
      ruling,
      signal,
      budget,
      onOutput: (text) => emit({ type: "tool_output", text: maskSecrets(text) }),
    });
    if (!result.retry || signal.aborted) return { ...result, summary };
    const again = await this.attempt(call, result.retry, circumstances);
    return again.refused
      ? { ...result, summary, notRetried: again.refused, content: `${result.content}\nNot run again: ${again.refused}` }
      : again;
  }

  /** Why the action may not run, if it may not. With nobody to ask, a question is a refusal. */
  private async refusal(
    call: ToolCall,
    action: Action,
    ruling: Ruling,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const { person, guard } = this.parts;
    const { verdict, reason, remember } = ruling;
    if (verdict === "allow") return undefined;
    if (verdict === "deny") return reason;
    if (!person) return `${reason.replace(/\.$/, "")}. That needs approval, and nobody is here to give it.`;
    // A preview that fails would tell the model about a file that it may not see, so the run reports that instead.
    const change = await action.preview?.().catch(() => undefined);
    const request = { tool: call.name, summary: action.summary, reason, arguments: call.arguments, change, remember };
    const approval = await person.approve(request, signal);
    this.started = performance.now();
    if (approval.answer === "always") guard.remember(remember);
    return approval.answer === "no" ? `The user said no${approval.reason ? `: ${approval.reason}` : "."}` : undefined;
  }
}
