import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { withLock } from "../../src/base/lock.ts";
import { scratch } from "../support/cli.ts";

test("holders take turns, and leave nothing behind, even when they fail", async () => {
  const folder = scratch();
  let inside = 0;
  const work = async () => {
    const company = inside++;
    await sleep(5);
    inside--;
    throw company;
  };
  const ends = await Promise.allSettled(Array.from({ length: 6 }, () => withLock(join(folder, "x"), work)));
  expect(ends.map(({ reason }) => reason)).toEqual([0, 0, 0, 0, 0, 0]);
  expect(readdirSync(folder)).toEqual([]);
});

test("a lock is free when its owner's pid now belongs to another process", async () => {
  const path = join(scratch(), "x");
  mkdirSync(`${path}.lock`);
  writeFileSync(join(`${path}.lock`, `${process.pid}_earlier_1`), "");
  expect(await withLock(path, () => "taken")).toBe("taken");
});

test("waiting can be cancelled", async () => {
  const path = join(scratch(), "x");
  const waiter = () => withLock(path, () => {}, { signal: AbortSignal.timeout(20) });
  await expect(withLock(path, waiter)).rejects.toThrow("aborted");
});
