import { spawn } from "node:child_process";
import { once } from "node:events";
import { EXIT, UsageError } from "../../base/errors.ts";
import { env } from "../../config/env.ts";
import { requireOllama } from "../../runtime/ollama.ts";
import { ensureServer } from "../../runtime/server.ts";
import { serverEnv } from "../../runtime/server-env.ts";
import { examples } from "../output.ts";
import type { Define } from "../program.ts";
import { terminalProgress } from "../progress.ts";

async function passThrough(args: string[]): Promise<void> {
  if (args[0] === "serve" || args[0] === "start") {
    throw new UsageError("satyrn runs the server itself.", "Run: satyrn serve");
  }
  const { url } = await ensureServer({ progress: terminalProgress() });
  const childEnv = { TERM: env.TERM, NO_COLOR: env.NO_COLOR, ...serverEnv(url) };
  const child = spawn(requireOllama().path, args, { stdio: "inherit", env: childEnv });
  // The terminal sends Ctrl+C to Ollama as well, and `ollama run` uses it to stop a reply.
  process.on("SIGINT", () => {}).on("SIGTERM", () => child.kill());
  const [code] = await once(child, "exit");
  process.exitCode = code ?? EXIT.interrupted;
}

export const define: Define = (command) =>
  command
    .argument("[arguments...]", "passed to Ollama as they are")
    .allowUnknownOption()
    .passThroughOptions()
    .addHelpText("after", examples("satyrn ollama list", "satyrn ollama ps", "satyrn ollama help"))
    .action(passThrough);
