import type { Extension } from "../agent/tool.ts";
import { atMost } from "../base/abort.ts";
import { parseObject } from "../base/json.ts";
import { start } from "../base/process.ts";
import type { Progress } from "../base/progress.ts";
import { clipped } from "../base/text.ts";
import { childEnv } from "../config/env.ts";
import type { HookSettings } from "../config/schema/extensions.ts";
import type { Settings } from "../config/settings.ts";
import { fits } from "../guard/rules.ts";
import { maskSecrets } from "../guard/secrets.ts";
import type { Guard } from "../guard/types.ts";
import type { ToolCall } from "../model/types.ts";
import type { ProjectFiles } from "../workspace/files.ts";
import { findShell } from "../workspace/job.ts";
import { capText, Digest } from "../workspace/output.ts";

const LIMIT_SECONDS = 60;
const REASON_TOKENS = 300;
const LONGEST_DECISION = 100_000;
/** The shell's codes for a command that it cannot start. */
const NOT_STARTED = [126, 127];
/** A hook on one of these must not be got round by another. */
const CHANGES_FILES = ["write", "edit", "rename", "remove"];

type Hooks = NonNullable<Settings["hooks"]>;
/** A hook has a `reason` to object, or a `fault` that kept it from deciding. */
type Verdict = { reason?: string; fault?: string };

export interface HookOptions {
  hooks: Hooks;
  files: ProjectFiles;
  guard: Guard;
  progress: Progress;
}

function concerns({ tools = ["*"] }: HookSettings, { name }: ToolCall): boolean {
  const names = CHANGES_FILES.includes(name) ? CHANGES_FILES : [name.toLowerCase()];
  return tools.some((pattern) =>
    [pattern, `${pattern}__*`].some((each) => names.some((one) => fits(each.toLowerCase(), one))),
  );
}

async function runHook(
  hook: HookSettings,
  input: object,
  where: { cwd: string; file?: string },
  signal: AbortSignal,
): Promise<Verdict> {
  const seconds = hook.timeout ?? LIMIT_SECONDS;
  const env = childEnv({ SATYRN_PROJECT: where.cwd, SATYRN_FILE: where.file ?? "", NO_COLOR: "1" });
  const child = start(findShell(), ["-c", hook.command], { cwd: where.cwd, env, stdin: "pipe" });
  const streams = [child.stdout, child.stderr];
  const digest = new Digest();
  let printed = "";
  for (const stream of streams) stream.setEncoding("utf8").on("data", (text) => digest.add(text));
  child.stdout.on("data", (text) => {
    if (printed.length < LONGEST_DECISION) printed += text;
  });
  const drained = Promise.all(streams.map((stream) => new Promise((done) => stream.once("close", done))));
  child.stdin.end(`${JSON.stringify(input, (_, value) => (typeof value === "string" ? maskSecrets(value) : value))}\n`);

  let ending: Awaited<typeof child.exited> | undefined;
  const exited = child.exited.then((how) => (ending = how));
  const inTime = await atMost(seconds * 1000, exited, signal)
    .then(() => ending)
    .finally(async () => {
      await child.end();
      await atMost(500, drained);
      for (const stream of streams) stream.destroy();
    });
  if (!inTime) return { fault: `took more than ${seconds} s` };
  const { exitCode, signal: killer, error } = inTime;
  const said = digest.render(REASON_TOKENS).text.trim();
  if (exitCode === undefined || NOT_STARTED.includes(exitCode))
    return { fault: `could not run: ${clipped(error?.message ?? killer ?? said, 200)}` };
  const decided = parseObject<{ decision?: unknown; reason?: unknown }>(printed);
  const silence = `${hook.command} gave no reason.`;
  if (decided?.decision === "block") return { reason: capText(String(decided.reason || silence), REASON_TOKENS) };
  return exitCode === 0 ? {} : { reason: said || silence };
}

/** The person's own commands around each tool call, and at the end of a turn. */
export function openHooks({ hooks, files, guard, progress }: HookOptions): Extension {
  /** The first objection. A hook that guards a call objects by failing too: a broken guard must not let all through. */
  async function ask(event: keyof Hooks, call: ToolCall | undefined, facts: object, signal: AbortSignal) {
    const isGuard = event === "before_tool";
    if (!isGuard && (guard.mode === "plan" || guard.mode === "read-only")) return undefined;
    const cwd = files.folder;
    const file = typeof call?.arguments.path === "string" ? files.resolve(call.arguments.path) : undefined;
    const input = { event, cwd, mode: guard.mode, tool_name: call?.name, tool_input: call?.arguments, file, ...facts };
    for (const hook of hooks[event].filter((each) => !call || concerns(each, call))) {
      const { reason, fault } = await runHook(hook, input, { cwd, file }, signal);
      const broken = fault && maskSecrets(`The hook \`${hook.command}\` ${fault}`);
      if (broken) progress.note(broken);
      if (reason) return maskSecrets(`A hook objects: ${reason}`);
      if (broken && isGuard) return broken;
    }
    return undefined;
  }

  return {
    beforeTool: (call, signal) => ask("before_tool", call, {}, signal),
    afterTool: async (call, { content, failed = false, change }, signal) =>
      // A formatter has nothing to do with a file that was not changed.
      !change && CHANGES_FILES.includes(call.name)
        ? undefined
        : ask("after_tool", call, { tool_response: { content, failed } }, signal),
    turnEnd: (text, signal) => ask("turn_end", undefined, { text }, signal),
  };
}
