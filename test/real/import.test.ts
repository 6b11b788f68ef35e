import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { satyrn } from "../support/cli.ts";
import { httpServer, sendFile, sha256 } from "../support/file-server.ts";
import { REPLY, syntheticModel } from "../support/synthetic-model.ts";
import { must, SYNTHETIC_MODEL, statusOf, syntheticHome } from "./support.ts";

let home;
let converts;
beforeAll(async () => {
  home = await syntheticHome();
  converts = (await statusOf(home)).source === "conda-forge";
});

async function post(route, body) {
  await must(["start"], home);
  const { url } = await statusOf(home);
  return (await fetch(url + route, { method: "POST", body: JSON.stringify({ stream: false, ...body }) })).json();
}

const blobs = () => readdirSync(join(home, "models/blobs"));
const blobOf = (name, kind) => {
  const { layers } = JSON.parse(readFileSync(join(home, "models/manifests/registry.ollama.ai/library", name), "utf8"));
  return join(home, "models/blobs", layers.find((layer) => layer.mediaType.endsWith(kind)).digest.replace(":", "-"));
};

test("a publisher's files become a model with the right tokenizer, and nothing else stays", async ({ skip }) => {
  skip(!converts, "only the fallback build converts safetensors");
  const before = blobs().length;
  await must(["pull", "smollm2:135m"], home);
  expect(blobs().length - before).toBe(4);
  const prompt = "def cube(n):\n    return n ** 3\nif __name__ == '__main__':\n    print(cube(1234))";
  const reply = await post("/api/generate", { model: "smollm2:135m", prompt, raw: true, options: { num_predict: 1 } });
  // With the header as the converter leaves it, this is 35.
  expect(reply.prompt_eval_count).toBe(30);
  expect((await post("/api/show", { model: "smollm2:135m" })).capabilities).toContain("tools");

  appendFileSync(blobOf("smollm2/135m", "template"), "damage");
  const { exitCode, stderr } = await satyrn(["verify", "--repair"], { home });
  expect([exitCode, stderr]).toEqual([0, expect.not.stringContaining("Converting")]);
  await must(["verify"], home);
});

test("the embedding model puts like meanings together", async () => {
  const model = converts ? "all-minilm" : "nomic-embed-text:v1.5";
  await must(["pull", model], home);
  const input = ["check the user's password", "verify login credentials", "draw a bar chart"];
  const [query, near, far] = (await post("/api/embed", { model, input })).embeddings;
  const likeness = (other) => query.reduce((total, value, at) => total + value * other[at], 0);
  expect(likeness(near)).toBeGreaterThan(likeness(far) + 0.15);
});

test("a local file's window comes from its header, and its damaged weights from the file", async () => {
  const { context } = JSON.parse(await must(["use", SYNTHETIC_MODEL, "--context", "4096k", "--json"], home));
  const { model_info: header } = await post("/api/show", { model: SYNTHETIC_MODEL });
  expect(context).toBe(header[`${header["general.architecture"]}.context_length`]);
  writeFileSync(blobOf(`${SYNTHETIC_MODEL}/latest`, "model"), "");
  expect((await satyrn(["code", "-p", "hi"], { home })).stderr).toContain("satyrn verify --repair");
  await must(["verify", "--repair"], home);
  expect(await must(["code", "-p", "hi"], home)).toContain(REPLY);
});

test("a link to a GGUF on Hugging Face is pulled against the hash that the hub states", async () => {
  const weights = syntheticModel();
  const hub = await httpServer((request, response) => {
    if (request.url === "/cdn") return sendFile(request, response, weights);
    const stated = { "x-linked-etag": `"${sha256(weights)}"`, "x-linked-size": weights.length };
    response.writeHead(302, { location: "/cdn", ...stated }).end();
  });
  await must(["rm", SYNTHETIC_MODEL], home);
  appendFileSync(join(home, "settings.toml"), `\n[mirrors]\nhuggingface = "${hub.url}"\n`);
  await must(["use", "https://huggingface.co/someone/tuned/blob/main/Tuned-Q8_0.gguf", "--yes"], home);
  expect(hub.requests[0].url).toBe("/someone/tuned/resolve/main/Tuned-Q8_0.gguf");
  expect(await must(["code", "-p", "hi"], home)).toContain(REPLY);
  expect((await statusOf(home)).model).toBe("tuned-q8_0:latest");
});
