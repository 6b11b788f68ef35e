import * as z from "zod";

export const runtime = {
  port: z.int().min(0).max(65535).optional(),
  mirrors: z
    .strictObject({
      ollama: z.url().optional(),
      node: z.url().optional(),
      registry: z.url().optional(),
      huggingface: z.url().optional(),
    })
    .prefault({}),
};
