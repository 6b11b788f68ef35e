import { openSandbox, type SandboxOptions } from "../guard/sandbox.ts";
import { openCommands } from "../workspace/commands.ts";
import { withScratch } from "./scratch.ts";

const MOST_TOKENS = 2000;

/** Why commands in `folder` cannot be confined, or undefined when they can. */
export async function whyNoSandbox(options: SandboxOptions): Promise<string | undefined> {
  const sandbox = openSandbox(options);
  await sandbox.available();
  await sandbox.close();
  return sandbox.whyNot;
}

/**
 * Runs a verifier's shell command, in the sandbox where there is one, and ends all that it started. The exit code is
 * undefined when it was stopped.
 */
export function execConfined(
  command: string,
  { seconds, signal, ...place }: SandboxOptions & { seconds: number; signal: AbortSignal },
): Promise<{ exitCode: number | undefined; output: string }> {
  return withScratch("output", async (outputFolder) => {
    const sandbox = openSandbox(place);
    const commands = openCommands({ folder: place.folder, sandbox, outputFolder });
    try {
      const { exitCode, text } = await commands.run(command, { sandboxed: true, signal, budget: MOST_TOKENS, seconds });
      return { exitCode, output: text };
    } finally {
      await commands.close();
      await sandbox.close();
    }
  });
}
