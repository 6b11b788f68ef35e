import { SatyrnError } from "../base/errors.ts";
import { readJson } from "../base/http.ts";
import type { Endpoint } from "./endpoint.ts";
import { ServerFailure, stopAfter } from "./failure.ts";

interface Embeddings {
  embeddings?: unknown;
  data?: { index: number; embedding: unknown }[];
}

const SHORTEST_CUT = 100;

const isVector = (value: unknown): value is number[] =>
  Array.isArray(value) && value.every(Number.isFinite) && value.some(Boolean);

/** One vector for each text, from Ollama's own route or from the OpenAI one. */
export async function embed(
  endpoint: Endpoint,
  model: string,
  input: readonly string[],
  signal?: AbortSignal,
): Promise<number[][]> {
  let answer: Embeddings | undefined;
  try {
    const route = endpoint.provider === "ollama" ? "api/embed" : "embeddings";
    answer = await readJson(await endpoint.open(route, { model, input }, { signal }));
  } catch (failure) {
    if (!(failure instanceof ServerFailure)) throw failure;
    // Not every server cuts a text to the model's window, and one dense text must not stop all the others.
    const half = Math.max(...input.map(({ length }) => length)) / 2;
    const isTooLong = stopAfter(failure) === "overflow" || /too large/i.test(failure.message);
    if (!isTooLong || half < SHORTEST_CUT) {
      throw endpoint.explain(failure, `Check that the server has ${model}, and that it is an embedding model.`);
    }
    if (input.length === 1) return embed(endpoint, model, [input.join().slice(0, half)], signal);
    const each: number[][] = [];
    for (const text of input) each.push(...(await embed(endpoint, model, [text], signal)));
    return each;
  }
  const vectors = Array.isArray(answer?.data)
    ? answer.data.toSorted((a, b) => a.index - b.index).map(({ embedding }) => embedding)
    : answer?.embeddings;
  if (Array.isArray(vectors) && vectors.length === input.length && vectors.every(isVector)) return vectors;
  throw new SatyrnError(
    `The server at ${endpoint.url} gave no usable embeddings.`,
    `Check that ${model} is an embedding model.`,
  );
}
