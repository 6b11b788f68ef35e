import { spawn } from "node:child_process";

/**
 * Hands a program's output to `take` a record at a time, and ends the program once `take` returns false. It does
 * without execa, whose import takes longer than listing a small project.
 */
export function streamRecords(
  file: string,
  args: readonly string[],
  options: { cwd: string; separator: string; signal?: AbortSignal },
  take: (record: string) => boolean,
): Promise<{ exitCode: number | null; stderr: string }> {
  const { cwd, separator, signal } = options;
  return new Promise((resolve, reject) => {
    const child = spawn(file, args, { cwd, signal, stdio: ["ignore", "pipe", "pipe"], windowsHide: true });
    let pending = "";
    let stderr = "";
    let wanted = true;
    child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      const records = (pending + chunk).split(separator);
      pending = records.pop() ?? "";
      wanted &&= records.every((record) => take(record));
      if (!wanted) child.kill();
    });
    child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
      stderr = (stderr + chunk).slice(0, 2000);
    });
    child.on("error", reject).on("close", (exitCode) => resolve({ exitCode, stderr }));
  });
}
