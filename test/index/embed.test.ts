import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { embed } from "../../src/model/embed.ts";
import { Endpoint } from "../../src/model/endpoint.ts";

test("a text that the server finds too long is cut until it fits, and the others stay whole", async () => {
  const server = createServer(async (request, response) => {
    const { input } = await json(request);
    const fits = input.every(({ length }) => length <= 300);
    const embeddings = input.map(({ length }) => [length]);
    const body = fits ? { embeddings } : { error: "the input length exceeds the context length" };
    response.writeHead(fits ? 200 : 400).end(JSON.stringify(body));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  const endpoint = new Endpoint("ollama", `http://127.0.0.1:${server.address().port}`);
  expect(await embed(endpoint, "any", ["a".repeat(280), "b".repeat(1000)])).toEqual([[280], [250]]);
});
