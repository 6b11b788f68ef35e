import { once } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { timeLimit } from "../../src/base/abort.ts";

test("a time limit holds through a garbage collection", async () => {
  setFlagsFromString("--expose-gc");
  const limited = timeLimit(0.2, new AbortController().signal);
  const aborted = once(limited, "abort");
  await nextTurn();
  runInNewContext("gc")();
  await aborted;
  expect(limited.reason.name).toBe("TimeoutError");
});
