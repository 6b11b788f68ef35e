import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { catalog, findEntry, rankedEntries } from "../../src/config/catalog.ts";
import { modelPins } from "../../src/config/model-pins.ts";
import { rateModels, recommend } from "../../src/machine/choice.ts";
import { describeMachine } from "../../src/machine/detect.ts";
import { kvBytes, sizeModel } from "../../src/machine/sizing.ts";
import { cacheShape } from "../../src/runtime/models/shape.ts";

const GIB = 2 ** 30;
const logged = JSON.parse(readFileSync(new URL("../cases/memory.json", import.meta.url), "utf8"));
const described = (description) => describeMachine(description, () => expect.unreachable());
const pulled = rankedEntries().filter((entry) => !entry.convert);

test.each(logged)("the cache of $model at $ctx is what Ollama logged", ({ model, ctx, kv_type, kv_bytes }) => {
  const { shape } = findEntry(model.replace("-mtp", ""));
  expect(kvBytes(shape, ctx, kv_type ?? "f16")).toBe(kv_bytes);
});

test("every catalog entry has one pinned source, and no name stands twice", () => {
  const { models, huggingface } = modelPins();
  const sources = (entry) => [entry.name in models, entry.name in huggingface];
  for (const entry of catalog()) expect(sources(entry), entry.name).toEqual([!entry.convert, Boolean(entry.convert)]);
  const names = catalog().flatMap((entry) => [entry.name, ...entry.aliases]);
  expect(new Set(names).size).toBe(names.length);
});

describe("a GGUF header gives the catalog's numbers", () => {
  const header = (architecture, keys) => ({
    "general.architecture": architecture,
    ...Object.fromEntries(Object.entries(keys).map(([key, value]) => [`${architecture}.${key}`, value])),
  });
  const heads = (queries, cached, length) => ({
    "attention.head_count": queries,
    "attention.head_count_kv": cached,
    "attention.key_length": length,
    "attention.value_length": length,
  });
  const ssm = { "ssm.state_size": 128, "ssm.inner_size": 4096, "ssm.conv_kernel": 4, "ssm.group_count": 16 };
  const layers = (count, value) => Array.from({ length: count }, (_, layer) => value(layer + 1));
  const hybrid = layers(32, (layer) => (layer % 4 ? 0 : 4));

  test.each([
    ["smollm3", header("smollm3", { block_count: 36, embedding_length: 2048, ...heads(16, 4, undefined) })],
    ["gpt-oss:20b", header("gptoss", { block_count: 24, ...heads(64, 8, 64), "attention.sliding_window": 128 })],
    ["qwen3.5:9b", header("qwen35", { block_count: 32, ...heads(16, hybrid, 256), ...ssm })],
    [
      "qwen3.5:4b",
      header("qwen35", {
        block_count: 33,
        nextn_predict_layers: 1,
        full_attention_interval: 4,
        ...heads(16, 4, 256),
        ...ssm,
      }),
    ],
    [
      "gemma4:e4b",
      header("gemma4", {
        block_count: 42,
        ...heads(8, 2, 512),
        "attention.key_length_swa": 256,
        "attention.value_length_swa": 256,
        "attention.shared_kv_layers": 18,
        "attention.sliding_window": 512,
        "attention.sliding_window_pattern": layers(42, (layer) => layer % 6 !== 0),
      }),
    ],
  ])("%s", (name, metadata) => {
    const [read, { shape }] = [cacheShape(metadata), findEntry(name)];
    expect([kvBytes(read, 32768), read.stateBytes]).toEqual([kvBytes(shape, 32768), shape.stateBytes]);
  });
});

test.each([
  [{ ram: 4 }, "qwen3.5:2b"],
  [{ ram: 8 }, "qwen3.5:4b"],
  [{ ram: 16 }, "qwen3.5:9b"],
  [{ ram: 16, unified: true }, "qwen3.5:9b"],
  [{ ram: 16, cores: 1 }, "qwen3.5:4b"],
  [{ ram: 32, vram: 12 }, "qwen3.5:9b"],
  [{ ram: 64 }, "qwen3.6"],
  [{ ram: 64, vram: 2 }, "qwen3.6"],
  [{ ram: 32, vram: 24 }, "qwen3.8"],
  [{ ram: 128, unified: true }, "qwen3.8"],
])("%j is given %s with a roomy window", async (description, name) => {
  const { rating } = recommend(rateModels(pulled, await described(description)));
  expect([rating.entry.name, rating.fit]).toEqual([findEntry(name).name, "fits"]);
  expect(rating.context).toBeGreaterThanOrEqual(16384);
});

test("a CPU's window stops where the cache outgrows the weights, and a GPU's does not", async () => {
  const { shape } = findEntry("smollm3");
  expect(sizeModel(shape, await described({ ram: 64 })).context).toBe(32768);
  expect(sizeModel(shape, await described({ ram: 64, vram: 24 })).context).toBe(65536);
});

test("a measured speed corrects the other estimates, and so the choice", async () => {
  const speeds = new Map([["qwen3.5:9b-q4_k_m", { read: 6, write: 2 }]]);
  const ratings = rateModels(pulled, await described({ ram: 16 }), { speeds });
  expect(ratings.filter((rating) => rating.measured).map((rating) => rating.rates)).toEqual([{ read: 6, write: 2 }]);
  expect(recommend(ratings).rating.entry.name).toBe("qwen3.5:4b-q4_K_M");
});

test("a full disk and a busy card each lower the choice", async () => {
  const machine = await described({ ram: 32, vram: 24 });
  const best = (changes) =>
    recommend(rateModels(pulled, { ...machine, ...changes }, { diskNeeded: (entry) => entry.shape.bytes })).rating;
  expect(best({ diskBytes: 5e9 }).entry.name).toBe("qwen3.5:4b-q4_K_M");
  expect(best({ gpus: [{ ...machine.gpus[0], usedBytes: 13 * GIB }] }).entry.name).toBe("qwen3.5:9b-q4_K_M");
});

test("what fits leaves memory over, and fits on a machine with more", async () => {
  const machines = fc.record({
    ram: fc.integer({ min: 2, max: 256 }),
    vram: fc.constantFrom(undefined, 2, 8, 24, 80),
    unified: fc.boolean(),
  });
  const property = fc.asyncProperty(machines, fc.constantFrom(...pulled), async (description, { shape }) => {
    const { ram, vram = 0, unified } = description;
    const size = sizeModel(shape, await described(description));
    fc.pre(size.fit !== "too-big");
    expect(size.memoryBytes).toBeLessThan((ram + (unified ? 0 : vram)) * GIB - 0.8e9);
    expect(size.context).toBeLessThanOrEqual(shape.maxContext);
    expect(sizeModel(shape, await described({ ...description, ram: ram * 2 })).fit).not.toBe("too-big");
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});
