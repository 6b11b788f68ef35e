import * as z from "zod";
import { oneOf, webAddress } from "./core.ts";

const mirror = webAddress.transform((url) => url.replace(/\/+$/, "")).optional();

export const runtime = {
  port: z.int().min(0).max(65535).optional(),
  kv_cache: oneOf(["f16", "q8_0", "q4_0"]).default("f16"),
  mirrors: z.strictObject({ ollama: mirror, node: mirror, registry: mirror, huggingface: mirror }).prefault({}),
  server: z
    .strictObject({
      keep_alive: z
        .string()
        .regex(/^(-1|\d+[smh])$/, 'Give a time such as "30m" or "2h", or "-1" for ever.')
        .default("30m"),
      draft: oneOf(["off", "ngram-simple", "ngram-mod"]).default("off"),
      env: z.record(z.string(), z.string()).default({}),
    })
    .prefault({}),
};
