import { open } from "node:fs/promises";
import * as z from "zod";
import { codeOf, SatyrnError } from "../../base/errors.ts";
import { checkFormat } from "../../base/files.ts";
import { sha256 } from "../../config/pins.ts";

/** A bundle is a plain tar of paths in .runtime, and this is its first entry. */
export const CONTENTS = "satyrn-bundle.json";

const schema = z.object({
  platform: z.string(),
  ollama: z.object({
    version: z.string(),
    source: z.enum(["official", "conda-forge"]),
    /** The pin of the release's archive or of the conda package. */
    sha256,
    /** The archive in the bundle. For the release, it is the pinned file itself. */
    archive: z.object({ name: z.string().regex(/^[\w.-]+$/), sha256 }),
  }),
  models: z.array(z.string()),
  /** The size of all the files. */
  bytes: z.int(),
});

export type Contents = z.output<typeof schema>;

const BLOCK = 512;

async function firstEntry(path: string): Promise<{ format?: unknown } | undefined> {
  const { Header } = await import("tar");
  const file = await open(path);
  try {
    const { buffer } = await file.read(Buffer.alloc(2 ** 16));
    const { path: name, size = 0 } = new Header(buffer);
    return name === CONTENTS ? JSON.parse(buffer.toString("utf8", BLOCK, BLOCK + size)) : undefined;
  } catch {
    return undefined;
  } finally {
    await file.close();
  }
}

/** Reads only the start of the file, so that a bundle that will not do is refused before it is copied. */
export async function readContents(path: string): Promise<Contents> {
  const stored = await firstEntry(path).catch((error) => {
    if (codeOf(error) !== "ENOENT") throw error;
    throw new SatyrnError(`There is no file ${path}.`, "Give --from the file that satyrn bundle wrote.");
  });
  checkFormat(path, stored?.format, 1);
  const { data } = schema.safeParse(stored);
  if (!data) throw new SatyrnError(`${path} is not a satyrn bundle.`, "Make one with: satyrn bundle");
  return data;
}
