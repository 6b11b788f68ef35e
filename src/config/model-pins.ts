import * as z from "zod";
import { readPins, sha256 } from "./pins.ts";

const repository = z.strictObject({
  repository: z.string(),
  revision: z.string(),
  files: z.array(z.strictObject({ name: z.string(), bytes: z.int(), sha256 })),
});

const schema = z.object({
  models: z.record(z.string(), z.array(sha256)).default({}),
  huggingface: z.record(z.string(), repository).default({}),
});

export type PinnedRepository = z.output<typeof repository>;

let read: z.output<typeof schema> | undefined;

/** By catalog name: the manifest digests in the Ollama library, and the files on Hugging Face. */
export function modelPins(): z.output<typeof schema> {
  read ??= readPins(schema);
  return read;
}
