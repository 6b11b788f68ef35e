import { spawn } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { closeSync, existsSync, mkdirSync, openSync, renameSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "../base/errors.ts";
import { readRecord, writeRecord } from "../base/files.ts";
import { type Identity, identify, isRunning, markedMembers } from "../base/identity.ts";
import { run } from "../base/process.ts";
import { runtimePath } from "../config/paths.ts";
import { serverEnv, serverHome, serverOptions } from "./server-env.ts";

export interface ServerRecord extends Identity {
  url: string;
  program: string;
  /** In the environment of the server and its runners, so that an orphaned runner is known for ours. */
  mark: string;
  /** A digest of `serverOptions`, which can hold a proxy's password. */
  options: string;
}

const POLITE_MS = 10_000;

const recordPath = () => runtimePath("server", "process.json");

export const serverLog = () => runtimePath("server", "ollama.log");

export function readServerRecord(): ServerRecord | undefined {
  return readRecord<ServerRecord>(recordPath());
}

export function optionsDigest(): string {
  const options = Object.entries(serverOptions()).sort();
  return createHash("sha256").update(JSON.stringify(options)).digest("hex");
}

/** Starts `program serve` in its own process group, and records it. `exited` tells whether it has ended since. */
export function spawnServer(program: string, port: number): { record: ServerRecord; exited: () => boolean } {
  mkdirSync(serverHome(), { recursive: true, mode: 0o700 });
  if (existsSync(serverLog())) renameSync(serverLog(), `${serverLog()}.1`);
  const log = openSync(serverLog(), "a");
  const [host, mark] = [`127.0.0.1:${port}`, randomUUID()];
  // The shell waits for a line, sent once the record is written. So being killed here leaves no unrecorded server.
  const [file, args] =
    process.platform === "win32" ? [program, ["serve"]] : ["/bin/sh", ["-c", 'read -r _ && exec "$0" serve', program]];
  const child = spawn(file, args, {
    // Ollama looks for libraries under its working folder, so that must never be a project.
    cwd: serverHome(),
    env: { ...serverEnv(host), SATYRN_SERVER: mark },
    detached: true,
    windowsHide: true,
    stdio: ["pipe", log, log],
  });
  closeSync(log);
  let exited = false;
  const ended = () => {
    exited = true;
  };
  child.on("error", ended).on("exit", ended).unref();
  child.stdin?.on("error", ended);
  const identity = identify(child.pid ?? 0) ?? { pid: 0, birth: "" };
  const record = { ...identity, url: `http://${host}`, program, mark, options: optionsDigest() };
  try {
    writeRecord(recordPath(), record);
    child.stdin?.write("\n");
  } finally {
    child.stdin?.end();
  }
  return { record, exited: () => exited };
}

function survivors(record: ServerRecord): number[] {
  return [...new Set([...(isRunning(record) ? [record.pid] : []), ...markedMembers(record.pid, record.mark)])];
}

async function signalAndWait(record: ServerRecord, name: NodeJS.Signals, milliseconds: number): Promise<void> {
  for (const pid of survivors(record)) {
    try {
      if (process.platform === "win32") await run("taskkill", ["/PID", String(pid), "/T", "/F"]);
      else process.kill(pid, name);
    } catch (error) {
      if (codeOf(error) !== "ESRCH") throw error;
    }
  }
  for (const end = Date.now() + milliseconds; survivors(record).length > 0 && Date.now() < end; ) await sleep(20);
}

/** Ends a recorded server and its runners, politely and then by force. A pid that is now another's is left alone. */
export async function endServer(record: ServerRecord): Promise<void> {
  await signalAndWait(record, "SIGTERM", POLITE_MS);
  await signalAndWait(record, "SIGKILL", POLITE_MS);
  rmSync(recordPath(), { force: true });
}
