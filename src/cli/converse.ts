import { UsageError } from "../base/errors.ts";
import { env } from "../config/env.ts";
import type { Settings } from "../config/settings.ts";
import type { Choices, Host } from "../ui/terminal/host.ts";
import { runTerminal } from "../ui/terminal/run.ts";
import { type AgentFlags, flagSettings } from "./flags.ts";

// All that opens a conversation loads after the editor has been drawn.
const session = () => import("./session.ts");

function hostFor(flags: AgentFlags, start: string): Host {
  /** `--trust` is about the folder that it was given for, and does not follow /cd. */
  const trusts = (folder: string) => flags.trust === true && folder === start;

  async function settingsIn(folder: string, choices: Choices): Promise<Settings> {
    const { loadSettings } = await import("../config/settings.ts");
    const settings = loadSettings({ folder, flags: flagSettings(flags), trust: trusts(folder) });
    const { baseUrl, ...chosen } = choices;
    const { provider = settings.provider } = chosen;
    // One provider's address and window mean nothing to another, and its key must not be sent there.
    const kept = provider === settings.provider ? settings : { ...settings, base_url: undefined, context: undefined };
    return { ...kept, ...chosen, base_url: baseUrl ?? kept.base_url };
  }

  return {
    seconds: flags.timeout,
    async open({ choices, ...options }) {
      const { openSession } = await session();
      const settings = await settingsIn(options.folder, choices);
      return openSession({ ...options, flags: { ...flags, trust: trusts(options.folder) }, settings });
    },
    async openModel(folder, choices, progress, signal) {
      return (await session()).openModel(await settingsIn(folder, choices), progress, signal);
    },
    async listModels(folder, choices, progress) {
      const { listModels } = await import("../model/connect.ts");
      return listModels(await (await session()).endpointOf(await settingsIn(folder, choices), progress));
    },
    async undecidedFiles(folder) {
      const [{ untrustedFiles }, { isDecided }] = await Promise.all([
        import("../config/settings.ts"),
        import("../config/trust.ts"),
      ]);
      return trusts(folder) || isDecided(folder) ? [] : untrustedFiles(folder);
    },
    async decideTrust(folder, trusted) {
      const { trust, decline } = await import("../config/trust.ts");
      (trusted ? trust : decline)(folder);
    },
  };
}

/** A conversation at the terminal. */
export async function converse(folder: string, flags: AgentFlags & { resume?: string }): Promise<number> {
  if (!process.stdin.isTTY || !process.stdout.isTTY || env.TERM === "dumb") {
    throw new UsageError("A conversation needs a terminal.", 'Give one request instead: satyrn code -p "..."');
  }
  try {
    return await runTerminal(hostFor(flags, folder), folder, flags.resume);
  } finally {
    // A server that is still starting, or a model that is still loading, must not keep the shell waiting.
    setTimeout(() => process.exit(), 100).unref();
  }
}
