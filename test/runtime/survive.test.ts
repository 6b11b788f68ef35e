import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fileServer, sha256 } from "../support/file-server.ts";
import { registryFiles } from "../support/registry.ts";
import { fakeRelease, installation, packageCopy, pinOllama, ROOT } from "../support/release.ts";
import { syntheticModel } from "../support/synthetic-model.ts";

const ARCHIVE = fakeRelease({ "lib/ollama/big.so": randomBytes(600_000) });
const WEIGHTS = Buffer.concat([syntheticModel(), randomBytes(600_000)]);
const SETUP = ["setup", "--yes", "--model", "tiny"];
const [KILLS, ROUNDS] = [50, 10];

const killedAt = (point) => ({
  env: { KILL_AT: String(point), NODE_OPTIONS: `--require "${join(ROOT, "test/fixtures/kill-at.cjs")}"` },
});

/** How much of a download is on the disk, finished or not. */
function held(home, data) {
  const names = readdirSync(home, { recursive: true }).filter((name) => name.includes(sha256(data).slice(0, 12)));
  const files = names.filter((name) => /(downloads|blobs)\/[^/]+$/.test(name) && !name.endsWith(".lock"));
  return Math.max(0, ...files.map((name) => statSync(join(home, name)).size));
}

test(`setup killed at ${KILLS} seeded points never fetches a byte that it has, and then completes`, async () => {
  const root = packageCopy();
  const path = pinOllama(root, ARCHIVE);
  const mirror = await fileServer({ [path]: ARCHIVE, ...registryFiles("tiny", WEIGHTS) });
  const changes = Number(
    /changes: (\d+)/.exec((await installation(root, mirror.url).run(SETUP, killedAt(0))).stderr)[1],
  );
  const draws = fc.sample(fc.noBias(fc.integer({ min: 0, max: 999 })), { seed: 5, numRuns: 500 });

  async function setUp({ home, run }, point) {
    const before = { [path]: held(home, ARCHIVE), [sha256(WEIGHTS)]: held(home, WEIGHTS) };
    mirror.requests.length = 0;
    const result = await run(SETUP, killedAt(point));
    expect(result.signal ?? result.exitCode, result.stderr).toBeOneOf(["SIGKILL", 0]);
    for (const { url, range } of mirror.requests) {
      const had = before[url.split(":").at(-1)];
      if (had > 0) expect(range).toBe(`bytes=${had}-`);
    }
    return result.signal === "SIGKILL";
  }

  // Each round starts from nothing. Its first kill falls in its own slice of the work, and the later ones hit the recovery.
  for (let round = 0, kills = 0; round < ROUNDS; round++) {
    const made = installation(root, mirror.url);
    let point = ((round + draws.pop() / 1000) / ROUNDS) * changes;
    while (kills < ((round + 1) * KILLS) / ROUNDS) {
      if (await setUp(made, 1 + Math.floor(point))) kills++;
      point = ((draws.pop() / 1000) * changes) / 5;
    }
    await setUp(made, 0);
    expect((await made.json("verify")).ok).toBe(true);
    expect(sha256(readFileSync(join(made.home, "models/blobs", `sha256-${sha256(WEIGHTS)}`)))).toBe(sha256(WEIGHTS));
  }
}, 600_000);
