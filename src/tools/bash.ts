import type { Action, RunContext, Tool, ToolResult } from "../agent/tool.ts";
import { SatyrnError } from "../base/errors.ts";
import { wasBlocked } from "../guard/sandbox/blocked.ts";
import type { Commands } from "../workspace/commands.ts";

interface Call {
  command: string;
  background?: boolean;
  timeout?: number;
}

const LONGEST_SECONDS = 3600;
/** What the lines that this tool adds to the output can take. */
const NOTE_TOKENS = 30;

/** Models trained on other agents give milliseconds. */
function secondsOf(timeout: number | undefined): number | undefined {
  if (!timeout || timeout < 0) return undefined;
  return Math.min(timeout > LONGEST_SECONDS ? timeout / 1000 : timeout, LONGEST_SECONDS);
}

function action(commands: Commands, call: Call, outside: boolean): Action {
  async function run({ ruling, signal, budget, onOutput }: RunContext): Promise<ToolResult> {
    const { sandboxed, readOnly, approved } = ruling;
    const { exitCode, text, timedOut, missed } = await commands.run(call.command, {
      sandboxed,
      readOnly,
      approved,
      signal,
      onOutput,
      budget: budget - NOTE_TOKENS,
      background: call.background,
      seconds: secondsOf(call.timeout),
    });
    const blocked = sandboxed && !!exitCode && wasBlocked(call.command, exitCode, text);
    const lines = [
      text,
      exitCode && `[Exit code ${exitCode}]`,
      timedOut && "Run a server in the background, with & at the end.",
      blocked && `The sandbox has no network, and ${readOnly ? "nothing" : "only the project"} is writable.`,
      missed && !blocked && "The sandbox hides files outside the project.",
    ];
    return {
      content: lines.filter(Boolean).join("\n") || "[Done, no output]",
      failed: timedOut || Boolean(exitCode),
      exitCode,
      printed: text.trim() !== "",
      retry: (blocked || missed) && !readOnly ? action(commands, call, true) : undefined,
    };
  }
  return { effects: [{ kind: "command", command: call.command, outside }], summary: call.command, run };
}

/** Stopping its own background command needs no permission, and has finished before the next command begins. */
function stopAction(commands: Commands, command: string): Action | undefined {
  const stop = commands.stopper(Number(/^\s*kill(?: -\w+)? (\d+)\s*$/.exec(command)?.[1]));
  return stop && { effects: [], summary: command, run: () => stop().then(() => ({ content: "[Stopped]" })) };
}

export function bashTool(commands: Commands): Tool {
  return {
    spec: {
      name: "bash",
      description: "",
      parameters: {
        type: "object",
        properties: { command: { type: "string" }, background: { type: "boolean" }, timeout: { type: "number" } },
        required: ["command"],
      },
    },
    listed: true,
    prepare(args) {
      const call = args as unknown as Call;
      // A shell drops NUL characters, and would then run something else than the guard read.
      if (call.command.includes("\0")) throw new SatyrnError("The command holds a NUL character.", "Write it as \\0.");
      return stopAction(commands, call.command) ?? action(commands, call, false);
    },
  };
}
