import { open } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { SatyrnError } from "../../base/errors.ts";
import { identify, isRunning } from "../../base/identity.ts";
import { printable } from "../../base/text.ts";
import { ensureCurrentServer, runningServer, serverLog, stopServer } from "../../runtime/server.ts";
import { readServerRecord } from "../../runtime/server-process.ts";
import { interruption } from "../interrupt.ts";
import { examples, print } from "../output.ts";
import type { Define } from "../program.ts";
import { terminalProgress } from "../progress.ts";

async function showLogWhile(going: () => boolean): Promise<void> {
  const log = await open(serverLog());
  for (let last = false; !last; await sleep(200)) {
    last = !going();
    process.stderr.write(printable(await log.readFile("utf8")));
  }
  await log.close();
}

async function serve(): Promise<void> {
  const other = await runningServer();
  if (other) throw new SatyrnError(`The server is already running at ${other.url}`, "Run: satyrn stop");
  const signal = interruption();
  const { url, version, pid } = await ensureCurrentServer({ progress: terminalProgress() });
  print(printable(`Ollama ${version} is running at ${url}. Ctrl+C stops it.`));
  const server = identify(pid);
  await showLogWhile(() => !signal.aborted && server !== undefined && isRunning(server));
  // Another satyrn that stops or restarts the server takes its record away.
  if (!signal.aborted) await sleep(500);
  if (readServerRecord()?.pid !== pid) return;
  await stopServer();
  if (!signal.aborted) throw new SatyrnError("The server ended by itself.", `Read the end of ${serverLog()}`);
}

export const define: Define = (command) => command.addHelpText("after", examples("satyrn serve")).action(serve);
