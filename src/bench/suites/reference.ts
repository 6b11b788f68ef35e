import { join } from "node:path";
import { SatyrnError } from "../../base/errors.ts";
import { readText, writeAtomic } from "../../base/files.ts";
import { run } from "../../base/process.ts";
import type { Exec, Reference } from "./types.ts";

const COMMAND_SECONDS = 120;

/** Carries out a reference's steps. A command may fail, as when it first runs the failing test. */
export async function applySteps(reference: Reference, folder: string, exec?: Exec): Promise<string> {
  for (const step of reference.steps) {
    if (step.tool === "write") writeAtomic(join(folder, step.path), step.content);
    if (step.tool === "edit") replaceOnce(folder, step);
    if (step.tool !== "bash") continue;
    if (exec) await exec(step.command, folder, COMMAND_SECONDS);
    else await run("sh", ["-c", step.command], { cwd: folder, timeout: COMMAND_SECONDS * 1000 });
  }
  return reference.answer;
}

function replaceOnce(folder: string, edit: { path: string; old: string; new: string }): void {
  const path = join(folder, edit.path);
  const lf = (text: string) => text.replaceAll("\r\n", "\n");
  const parts = lf(readText(path) ?? "").split(lf(edit.old));
  if (parts.length !== 2) {
    throw new SatyrnError(
      `The reference edits text that occurs ${parts.length - 1} times in ${edit.path}.`,
      'Make "old" match exactly once.',
    );
  }
  writeAtomic(path, parts.join(lf(edit.new)));
}
