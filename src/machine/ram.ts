import { readFileSync } from "node:fs";
import { totalmem } from "node:os";
import { join } from "node:path";

/** A file of /proc or /sys. One that is absent or forbidden says nothing about the machine. */
export function systemFile(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8").trim();
  } catch {
    return undefined;
  }
}

/** The least memory limit of this process's control group and its parents, which Node's own figure misses. */
export function containerLimit(root = "/"): number {
  const limits = (systemFile(join(root, "proc/self/cgroup")) ?? "").split("\n").flatMap((line) => {
    const [, controllers, group = ""] = /^\d+:([^:]*):(.*)$/.exec(line) ?? [];
    if (controllers === undefined || (controllers && !controllers.split(",").includes("memory"))) return [];
    const [mount, file] = controllers ? ["memory", "memory.limit_in_bytes"] : ["", "memory.max"];
    const parts = group.split("/");
    return parts.map((_, at) =>
      Number(systemFile(join(root, "sys/fs/cgroup", mount, ...parts.slice(0, at + 1), file))),
    );
  });
  return Math.min(...limits.filter((limit) => limit > 0));
}

export function usableRam(): number {
  return Math.min(totalmem(), containerLimit());
}
