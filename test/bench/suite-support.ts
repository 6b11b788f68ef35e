import { execa } from "execa";
import { scratch } from "../support/cli.ts";

export async function exec(command, cwd, seconds) {
  const { exitCode, all } = await execa("sh", ["-c", command], {
    cwd,
    all: true,
    reject: false,
    timeout: seconds * 1000,
  });
  return { exitCode, output: all };
}

export async function prepared(task) {
  const folder = scratch();
  await task.prepare(folder);
  return folder;
}
