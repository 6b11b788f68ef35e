import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

/** A process that cannot be mistaken for a later one with the same pid. */
export interface Identity {
  pid: number;
  /** When it started, in the system's own terms. */
  birth: string;
}

/** Empty once the process has gone, which can happen between any two reads. */
export function procFile(pid: number | string, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "latin1");
  } catch {
    return "";
  }
}

/** Undefined for a process that has ended, even if its parent has not collected it yet. */
function linuxStat(pid: number | string): { group: number; ticks: string } | undefined {
  const text = procFile(pid, "stat");
  const fields = text.slice(text.lastIndexOf(")") + 2).split(" ");
  return fields[19] && fields[0] !== "Z" ? { group: Number(fields[2]), ticks: fields[19] } : undefined;
}

function output(file: string, ...args: string[]): string {
  return spawnSync(file, args, { encoding: "utf8", windowsHide: true, maxBuffer: 2 ** 26 }).stdout?.trim() ?? "";
}

function birthOf(pid: number): string | undefined {
  if (process.platform === "linux") {
    const stat = linuxStat(pid);
    return stat && `${procFile("sys", "kernel/random/boot_id").slice(0, 8)}.${stat.ticks}`;
  }
  if (process.platform === "win32") {
    const script = `(Get-Process -Id ${pid} -ErrorAction SilentlyContinue).StartTime.ToFileTimeUtc()`;
    return output("powershell.exe", "-NoProfile", "-Command", script) || undefined;
  }
  const line = output("env", "LC_ALL=C", "TZ=UTC", "ps", "-o", "state=,lstart=", "-p", String(pid));
  return /^[^Z]\S*\s+(.+)/.exec(line)?.[1]?.replace(/\W/g, "");
}

export function identify(pid: number): Identity | undefined {
  const birth = Number.isInteger(pid) && pid > 0 ? birthOf(pid) : undefined;
  return birth === undefined ? undefined : { pid, birth };
}

export function isRunning({ pid, birth }: Identity): boolean {
  return birth !== undefined && identify(pid)?.birth === birth;
}

/** The living members of a process group whose environment holds `mark`. Windows has no groups. */
export function markedMembers(group: number, mark: string): number[] {
  if (process.platform === "win32") return [];
  if (process.platform === "linux") {
    return readdirSync("/proc")
      .filter((pid) => /^\d+$/.test(pid) && linuxStat(pid)?.group === group && procFile(pid, "environ").includes(mark))
      .map(Number);
  }
  return output("ps", "-Eww", "-o", "pid=,command=", "-g", String(group))
    .split("\n")
    .filter((line) => line.includes(mark))
    .map((line) => Number.parseInt(line, 10));
}
