import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { hasSqlite, project } from "./project.ts";

/** Holds a task, and six runs: the route `default` passed one, in 10 s a try, and `large` four of the rest, in 100 s. */
async function sample() {
  const made = await project({}, undefined, '[routes.default]\nfallbacks = "large"\n[routes.large]\nmodel = "big"');
  cpSync(new URL("../fixtures/formats/runs-1", import.meta.url), join(made.home, "runs"), { recursive: true });
  return made;
}

describe.skipIf(!hasSqlite)("stored runs and tasks", () => {
  test("of format 1 still open", async () => {
    const { json } = await sample();
    expect(await json("runs", "show", "00000001", "--transcript")).toMatchObject({
      passed: true,
      evidence: [{ name: "npm test", exitCode: 0 }],
      transcript: [{ kind: "reply", text: "Done." }],
    });
    expect(await json("task", "show", "1")).toMatchObject({ title: "Parse dates", ledger: [{ kind: "added" }] });
  });

  test("give an estimate that counts a fallback only as often as it is needed", async () => {
    const { estimates } = await (await sample()).json("run", "--estimate");
    expect(estimates[0]).toMatchObject({ route: "default", attempts: 6, fallbacks: ["large"] });
    expect(estimates[0].chance).toBeCloseTo(1 - (6 / 8) * (2 / 7));
    expect(estimates[0].seconds).toBeCloseTo(10 + (6 / 8) * 100);
  });
});
