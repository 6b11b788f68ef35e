// Finds and ends all that a child started. A program can leave its parent, group and session, but it keeps its
// environment, so each child gets a variable of its own as a mark.
import { execFileSync, spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { procFile } from "./identity.ts";

const OWNER = `SATYRN_CHILD_${process.pid}_${Date.now().toString(36)}_`;
const GRACE_MS = 1000;

interface Listed {
  pid: number;
  parent: number;
  environment: string;
}

let marks = 0;

export function newMark(): string {
  return `${OWNER}${++marks}`;
}

function listProcesses(): Listed[] {
  if (process.platform === "linux") {
    return readdirSync("/proc").flatMap((pid) => {
      const parent = /^\d/.test(pid) && /^.*\) [^ZX] (\d+)/s.exec(procFile(pid, "stat"))?.[1];
      return parent ? { pid: Number(pid), parent: Number(parent), environment: procFile(pid, "environ") } : [];
    });
  }
  const listing = execFileSync("ps", ["-xEww", "-o", "pid=,ppid=,command="], { encoding: "latin1", maxBuffer: 1e9 });
  return [...listing.matchAll(/^ *(\d+) +(\d+) (.*)$/gm)].map(([, pid, parent, environment = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    environment,
  }));
}

/** The living processes that carry the mark or are among `known`, with their descendants. */
function familyOf(mark: string, known: readonly number[]): number[] {
  const all = listProcesses();
  const marked = all.filter(({ pid, environment }) => known.includes(pid) || environment.includes(`${mark}=`));
  const family = new Set(marked.map(({ pid }) => pid));
  for (const member of family) for (const { pid, parent } of all) if (parent === member) family.add(pid);
  return [...family];
}

function send(pids: readonly number[], signal: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has ended already.
    }
  }
}

/** Asks the family to end, and forces it after a second. `leader` is the child, while it or its group may be alive. */
export async function endFamily(mark: string, leader?: number): Promise<void> {
  if (process.platform === "win32") {
    const { default: treeKill } = await import("tree-kill");
    if (leader) await new Promise((done) => treeKill(leader, done));
    return;
  }
  const group = leader ? [-leader] : [];
  let family = familyOf(mark, leader ? [leader] : []);
  send([...family, ...group], "SIGTERM");
  const started = Date.now();
  while (family.length > 0 && Date.now() - started < 3 * GRACE_MS) {
    await sleep(15);
    family = familyOf(mark, family);
    if (Date.now() - started > GRACE_MS) send(family, "SIGKILL");
  }
  send(group, "SIGKILL");
}

/** Its input closes when satyrn ends, however that happens. It then runs the last line that it was sent. */
const WATCHDOG = `while IFS= read -r line; do last=$line; done
eval "$last"
for round in 1 2; do
  if [ -d /proc/self ]; then kill -9 $(grep -las "$0" /proc/[0-9]*/environ | cut -d/ -f3)
  else kill -9 $(ps -xEww -o pid=,command= | grep "$0[0-9]*=1" | awk '{print $1}'); fi
done`;

const wills = new Set<{ command: string }>();
let watchdog: Socket | undefined;

function startWatchdog(): Socket {
  const child = spawn("/bin/sh", ["-c", WATCHDOG, OWNER], {
    cwd: "/",
    env: { PATH: "/usr/bin:/bin:/run/current-system/sw/bin" },
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  child.on("error", () => {}).unref();
  return (child.stdin as Socket).on("error", () => {}).unref();
}

/** Has a program run once satyrn is gone, even after kill -9. Returns a function that takes that back. */
export function afterExit(argv: readonly string[]): () => void {
  if (process.platform === "win32" || argv.some((word) => word.includes("\n"))) return () => {};
  const will = { command: argv.map(shellQuote).join(" ") };
  const update = () => {
    watchdog ??= startWatchdog();
    watchdog.write(
      `${[...wills]
        .map(({ command }) => command)
        .reverse()
        .join("; ")}\n`,
    );
  };
  wills.add(will);
  update();
  return () => {
    if (wills.delete(will)) update();
  };
}

export function shellQuote(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
