import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { SatyrnError } from "../base/errors.ts";
import { readText } from "../base/files.ts";
import { isRunning } from "../base/identity.ts";
import { withLock } from "../base/lock.ts";
import { runtimePath } from "../config/paths.ts";
import { pins } from "../config/pins.ts";
import { loadSettings } from "../config/settings.ts";
import type { Job } from "./job.ts";
import { requireOllama } from "./ollama.ts";
import { versionAt } from "./server-api.ts";
import { endServer, optionsDigest, readServerRecord, serverLog, spawnServer } from "./server-process.ts";

export { loadedModels, unloadModels } from "./server-api.ts";
export { serverLog } from "./server-process.ts";

export interface Server {
  url: string;
  version: string;
  pid: number;
}

/** Ollama gives its search for GPUs 30 s, and 90 s on Windows. */
const START_MS = process.platform === "win32" ? 120_000 : 60_000;
const HUNG_MS = 15_000;

const locked = <T>(work: () => Promise<T>, job: Job = {}) => withLock(runtimePath("server"), work, job);

/** satyrn's server, if it is alive and answers. */
export async function runningServer(): Promise<Server | undefined> {
  const record = readServerRecord();
  if (!record || !isRunning(record)) return undefined;
  const version = await versionAt(record.url, 3000);
  return version === undefined ? undefined : { url: record.url, version, pid: record.pid };
}

/** `wanted` if nothing listens there, or else any free port. */
function freePort(wanted: number): Promise<number> {
  return new Promise((resolve, reject) => {
    const probe = createServer().on("error", (error) => (wanted === 0 ? reject(error) : resolve(freePort(0))));
    probe.listen(wanted, "127.0.0.1", () => {
      const { port } = probe.address() as AddressInfo;
      probe.close(() => resolve(port));
    });
  });
}

async function launch(program: string, wanted: number, job: Job): Promise<Server> {
  const { record, exited } = spawnServer(program, await freePort(wanted));
  const log = () => readText(serverLog()) ?? "";
  const began = Date.now();
  while (!exited() && Date.now() - began < START_MS) {
    const version = await versionAt(record.url, 1000);
    // Another server may have won the port a moment ago. Ours says that it listens, or else soon exits.
    const ours = log().includes("Listening on") || Date.now() - began > 2000;
    if (version !== undefined && ours && !exited()) return { url: record.url, version, pid: record.pid };
    await sleep(15, undefined, { signal: job.signal });
  }
  const what = exited() ? "stopped while starting" : `did not answer at ${record.url} in ${START_MS / 1000} s`;
  await endServer(record);
  if (wanted !== 0 && /address already in use|one usage of each socket/i.test(log())) return launch(program, 0, job);
  const tail = log().trim().split("\n").slice(-10).join("\n").slice(-3000);
  throw new SatyrnError(`Ollama ${what}. The end of ${serverLog()}:\n${tail}`, "Run: satyrn verify --repair");
}

/** The recorded server, given time to answer: it may be starting, or the machine may be swapping. */
async function awaitAnswer(job: Job): Promise<Server | undefined> {
  for (const end = Date.now() + HUNG_MS; Date.now() < end; await sleep(50, undefined, { signal: job.signal })) {
    const record = readServerRecord();
    if (!record || !isRunning(record)) return undefined;
    const server = await runningServer();
    if (server) return server;
  }
  return undefined;
}

async function serverThatIs(current: (options: string) => boolean, job: Job): Promise<Server> {
  const { path } = requireOllama();
  // The program's path changes with an upgrade, and when .runtime is moved.
  const suits = (record = readServerRecord()) => record?.program === path && current(record.options);
  const work = async () => {
    const server = suits() && (await awaitAnswer(job));
    if (server) return server;
    const old = readServerRecord();
    job.progress?.note(old ? "Restarting the server" : "Starting the server");
    if (old) await endServer(old);
    const { port } = loadSettings();
    // A conversation that is under way knows the old address.
    return launch(path, port || (old ? Number(new URL(old.url).port) : (port ?? pins().port)), job);
  };
  return (suits() && (await runningServer())) || locked(work, job);
}

/** The running server. One that is absent, dead or hung is started afresh, after its orphans are ended. */
export function ensureServer(job: Job = {}): Promise<Server> {
  return serverThatIs(() => true, job);
}

/** As `ensureServer`, and restarts a server that began with another window, proxy or [server] settings. */
export function ensureCurrentServer(job: Job = {}): Promise<Server> {
  const wanted = optionsDigest();
  return serverThatIs((options) => options === wanted, job);
}

/** Brings a running server up to date after the default window has changed. It starts none. */
export async function refreshServer(job: Job = {}): Promise<void> {
  if (await runningServer()) await ensureCurrentServer(job);
}

/** Ends the server and its runners. Returns whether it was running. */
export async function stopServer(): Promise<boolean> {
  if (!readServerRecord()) return false;
  return locked(async () => {
    const record = readServerRecord();
    if (!record) return false;
    const wasRunning = isRunning(record);
    await endServer(record);
    return wasRunning;
  });
}
