// A generated Python project of any size.
import { linkSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export const source = (lines) =>
  Array.from({ length: lines / 2 }, (_, n) => `def step_${n}(value):\n    return value + ${n}\n`).join("");

/** Adds the files numbered `from` up to `to`. File n is p{n/1000}/d{n/25}/f{n}.py, and sets NAME_n. */
export function grow(folder, from, to) {
  const body = source(20);
  const pathOf = (n) => join(folder, `p${Math.floor(n / 1000)}`, `d${Math.floor(n / 25)}`, `f${n}.py`);
  for (let n = from; n < to; n++) {
    if (n % 25 === 0) mkdirSync(dirname(pathOf(n)), { recursive: true });
    // Past the size that is checkpointed, hard links serve as well and are far quicker to make.
    if (n >= 20_000) linkSync(pathOf(n % 20_000), pathOf(n));
    else writeFileSync(pathOf(n), `NAME_${n} = 1\n${body}`);
  }
}
