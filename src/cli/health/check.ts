import kleur from "kleur";
import { messageOf, SatyrnError } from "../../base/errors.ts";
import { printable } from "../../base/text.ts";

export interface Verdict {
  /** A warning leaves satyrn usable. */
  state: "ok" | "warn" | "fail";
  detail: string;
  fix?: string;
}

export interface Check extends Verdict {
  name: string;
}

export const ok = (detail: string): Verdict => ({ state: "ok", detail });
export const warn = (detail: string, fix: string): Verdict => ({ state: "warn", detail, fix });
export const fail = (detail: string, fix: string): Verdict => ({ state: "fail", detail, fix });

/** Runs one examination. An error in it is its result, so that the others still run. */
export async function check(name: string, examine: () => Verdict | Promise<Verdict>): Promise<Check> {
  try {
    return { name, ...(await examine()) };
  } catch (error) {
    if (error instanceof Error && error.name === "AbortError") throw error;
    const hint = error instanceof SatyrnError ? error.hint : undefined;
    return { name, ...fail(messageOf(error), hint ?? "Check that path and its permissions.") };
  }
}

const COLOURS = { ok: kleur.green, warn: kleur.yellow, fail: kleur.red };
const INDENT = " ".repeat(16);

export function checkText({ name, state, detail, fix }: Check): string {
  const text = printable(fix ? `${detail}\n${fix}` : detail).replaceAll("\n", `\n${INDENT}`);
  return `${COLOURS[state](state.padEnd(6))}${name.padEnd(10)}${text}`;
}
