import { basename, dirname } from "node:path";
import { parse } from "yaml";
import { SatyrnError } from "../base/errors.ts";
import { lineAt, readAuthored } from "../base/files.ts";
import { clipped, formatBytes, slipFor } from "../base/text.ts";
import { statOf } from "../workspace/files.ts";
import { linesOf } from "../workspace/read.ts";

const LARGEST = 1_000_000;
const FRONT_MATTER = /^\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/;
const MANUAL = "disable-model-invocation";
/** Other agents keep more keys in the same files. */
const KEYS = ["description", MANUAL];

export interface Skill {
  name: string;
  path: string;
  description: string;
  /** Only the person may bring it in. */
  isManual: boolean;
  lines: string[];
  /** The number of the first of them in the file. */
  first: number;
}

function fieldsOf(head: string): Record<string, unknown> {
  try {
    const fields = parse(head, { logLevel: "error" });
    if (typeof fields === "object") return { ...fields };
  } catch {}
  // People write "description: Use when: ..." and "description:Publish", which are not YAML.
  return Object.fromEntries([...head.matchAll(/^([\w-]+) *: *(.*)$/gm)].map(([, key, value]) => [key, value?.trim()]));
}

/** A mistake is refused, since it could offer the model a skill that was meant for the person alone. */
export function readSkill(path: string): Skill {
  const stats = statOf(path);
  if (!stats?.isFile() || stats.size > LARGEST)
    throw new SatyrnError(`${path} is not a file of at most ${formatBytes(LARGEST)}.`);
  const text = readAuthored(path);
  const mistake = (at: string, problem: string, hint: string) =>
    new SatyrnError(`${path}:${lineAt(text, Math.max(0, text.indexOf(at)))}: ${problem}`, hint);
  if (!text.trim()) throw mistake("", "it is empty.", "Write in it what to do.");
  const [front = "", head = ""] = FRONT_MATTER.exec(text.replaceAll("\u00a0", " ")) ?? [];
  if (!front && /^\s*(```.*\n\s*)?[-–—]+\s+[\w-]+:/.test(text) && KEYS.some((key) => text.includes(`\n${key}:`)))
    throw mistake(
      "",
      "its front matter cannot be read.",
      "Start the file with a line of ---, and put another after the keys.",
    );
  const fields = fieldsOf(head);
  for (const key of Object.keys(fields)) {
    const meant = slipFor(key, KEYS);
    if (meant && !(meant in fields)) throw mistake(key, `unknown key "${key}".`, `Did you mean "${meant}"?`);
  }
  const manual = String(fields[MANUAL] ?? false);
  if (!/^(true|yes|false|no)$/i.test(manual))
    throw mistake(MANUAL, `${MANUAL} cannot be "${manual}".`, "Write true or false.");
  const lines = linesOf(text.slice(front.length).trimEnd());
  const opening = lines.find((line) => line.trim())?.replace(/^#+/, "") ?? "";
  return {
    name: clipped(basename(dirname(path)).normalize(), 64).replaceAll(" ", "-"),
    path,
    description: clipped(typeof fields.description === "string" ? fields.description : opening, 1024),
    isManual: /^(true|yes)$/i.test(manual),
    lines,
    first: front.split("\n").length,
  };
}
