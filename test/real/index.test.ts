import { join } from "node:path";
import { expect, test } from "vitest";
import { satyrn, scratch } from "../support/cli.ts";
import { syntheticModel } from "../support/synthetic-model.ts";
import { must, SYNTHETIC_MODEL, statusOf, syntheticHome } from "./support.ts";

test("a real embedding model finds by meaning, and stays loaded beside one chat model", async () => {
  const home = await syntheticHome();
  const cwd = scratch({
    "a.py": "def charge(customer, amount):\n    return send_invoice(customer, amount)\n",
    "b.py": "def rotate(image, degrees):\n    return image.transform(degrees)\n",
    "c.py": "def hash_password(password, salt):\n    return scrypt(password, salt)\n",
  });
  const run = async (...args) => {
    const { stdout, stderr, exitCode } = await satyrn(args, { home, cwd });
    expect(exitCode, stderr).toBe(0);
    return stdout;
  };
  const chat = (model) => satyrn(["code", "-p", "Say hello.", "-m", model, "--timeout", "60"], { home });
  const loaded = async () => (await statusOf(home)).loaded.map(({ name }) => name.replace(/:.*/, "")).sort();
  const embedder = (await statusOf(home)).source === "official" ? "nomic-embed-text" : "all-minilm";

  await chat(SYNTHETIC_MODEL);
  await run("index", "build", "--yes", "--model", embedder);
  const { hits } = JSON.parse(await run("index", "search", "billing clients", "--json"));
  expect(hits[0]).toMatchObject({ path: "a.py", foundBy: ["meaning"] });
  expect(await loaded()).toEqual([embedder, SYNTHETIC_MODEL]);

  await must(["pull", join(scratch({ "other.gguf": syntheticModel("Goodbye.") }), "other.gguf")], home);
  await chat("other");
  expect(await loaded()).toEqual([embedder, "other"]);
});
