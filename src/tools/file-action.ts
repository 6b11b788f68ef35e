// What the file tools share: their specs, their errors, and the way that a change is previewed and saved.

import type { Action, FileChange } from "../agent/tool.ts";
import { codeOf, SatyrnError } from "../base/errors.ts";
import type { JsonSchema, ToolSpec } from "../model/types.ts";
import { unifiedDiff } from "../workspace/diff.ts";
import { withContent } from "../workspace/edit/apply.ts";
import { type LoadedFile, loaded, type ProjectFiles } from "../workspace/files.ts";
import { nearestFile } from "../workspace/search.ts";

/** What a refusal may show of a file when it comes from a preview, which is given no budget. */
const PREVIEW_BUDGET = 600;

const FAULTS: Record<string, string> = {
  EACCES: "permission denied",
  EPERM: "permission denied",
  EROFS: "the disk is read-only",
  ENOSPC: "the disk is full",
  ENOTDIR: "part of the path is a file, not a folder",
  EEXIST: "part of the path is a file, not a folder",
  ELOOP: "its links form a loop",
  ENAMETOOLONG: "the name is too long",
  ERR_INVALID_ARG_VALUE: "that is not a valid path",
};

/** The words for each tool are in config/tools.toml. */
export function specOf(name: string, types: Record<string, string>, required: string[]): ToolSpec {
  const properties = Object.fromEntries<JsonSchema>(Object.entries(types).map(([key, type]) => [key, { type }]));
  return { name, description: "", parameters: { type: "object", properties, required } };
}

/** Runs `work`, and turns a fault of the file system into words for the model. */
export async function explained<T>(name: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    const fault = cause instanceof SatyrnError ? undefined : FAULTS[codeOf(cause) ?? ""];
    throw fault ? new SatyrnError(`Cannot use ${name}: ${fault}.`, undefined, { cause }) : cause;
  }
}

export async function missingFile(files: ProjectFiles, path: string, otherwise?: string): Promise<SatyrnError> {
  const name = files.relative(path);
  const near = await nearestFile(files.folder, name);
  return new SatyrnError(`${name} does not exist.`, near ? `Did you mean ${near}?` : otherwise);
}

/** A refusal that quotes the file. That counts as seeing it, unless it comes from a preview, which the model does not get. */
export class QuotingRefusal extends SatyrnError {
  constructor(
    message: string,
    hint: string,
    readonly bytes: Buffer,
  ) {
    super(message, hint);
  }
}

/** The file's new bytes, and whether the model then knows all of it. It changes nothing, since a preview calls it too. */
export type Plan = (file: LoadedFile | undefined, budget: number) => Promise<{ bytes: Buffer; known: boolean }>;

/** An action that changes one file. It plans again when it runs, since the file may change while the person decides. */
export function changeAction(files: ProjectFiles, path: string, plan: Plan): Action {
  const name = files.relative(path);
  async function planned(budget: number) {
    const file = files.load(path);
    const { bytes, known } = await plan(file, budget);
    if (file?.bytes.equals(bytes)) return undefined;
    const diff = unifiedDiff(name, file?.text, loaded(path, bytes).text);
    const change: FileChange = { path: name, diff, before: file?.bytes.toString(), after: bytes.toString() };
    return { bytes, known, change };
  }
  return {
    // A refusal quotes the file, so a change needs leave to read it too.
    effects: [
      { kind: "write", path },
      { kind: "read", path },
    ],
    summary: name,
    preview: () => explained(name, async () => (await planned(PREVIEW_BUDGET))?.change),
    run: ({ budget }) =>
      explained(name, async () => {
        const result = await planned(budget).catch((error) => {
          if (error instanceof QuotingRefusal) files.markSeen(path, error.bytes);
          throw error;
        });
        if (!result) return { content: `No change: ${name} already reads that way.` };
        const { bytes, known, change } = result;
        files.save(path, bytes);
        if (known) files.markSeen(path, bytes);
        return { content: `${change.before === undefined ? "Created" : "Changed"} ${name}.`, change };
      }),
  };
}

/** An action that gives an existing file the text that `rewrite` makes of it. */
export function rewriteAction(
  files: ProjectFiles,
  path: string,
  rewrite: (file: LoadedFile, budget: number) => Promise<string>,
): Action {
  return changeAction(files, path, async (file, budget) => {
    if (!file) throw new SatyrnError(`${files.relative(path)} does not exist.`);
    return { bytes: withContent(path, file, await rewrite(file, budget)), known: files.isCurrent(path, file.bytes) };
  });
}
