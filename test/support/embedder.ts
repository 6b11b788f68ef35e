import { crc32 } from "node:zlib";

/** Words that the stand-in takes to mean the same, so that a test can ask in words that no file has. */
const SYNONYMS = { invoice: "bill", automobile: "car", physician: "doctor" };

/** A stand-in for an embedding model: each word adds to one dimension. */
export function vectorOf(text, dimensions = 256) {
  const vector = new Array(dimensions).fill(0);
  vector[0] = 0.01;
  for (const word of text.toLowerCase().match(/[a-z]+/g) ?? []) {
    vector[crc32(Object.hasOwn(SYNONYMS, word) ? SYNONYMS[word] : word) % dimensions] += 1;
  }
  return vector;
}

/** Both embedding routes, for `mockServer`. */
export function embeddingRoutes(embed = (text) => vectorOf(text)) {
  return {
    "POST /api/embed": ({ input }) => ({ embeddings: input.map((text) => embed(text)) }),
    "POST /v1/embeddings": ({ input }) => ({
      data: input.map((text, index) => ({ index, embedding: embed(text) })).reverse(),
    }),
  };
}
