import { basename, dirname, extname, join } from "node:path";
import { isModuleFolder } from "../../workspace/source/modules.ts";
import { outline } from "../../workspace/source/outline.ts";
import { mentions } from "../../workspace/source/words.ts";
import { type Attacher, fenceFor, languageOf } from "../context/attach.ts";
import type { Outcome } from "../executor.ts";
import type { Parts } from "../parts.ts";
import { guideWording } from "../prompts.ts";
import type { Spoken } from "../speaker.ts";
import { documentedHead, footOf, headOf, type Target, wholePart } from "./block.ts";
import type { Deed } from "./form.ts";
import { chooseFiles, chooseParts } from "./targets.ts";
import type { Voice } from "./voice.ts";

const TITLE = /^.+\n/;
/** Given an empty block for a document, the model closes it and talks. In JSON it may pick the wrong quotes. */
const FIRST_WORDS: Record<string, RegExp> = { ".md": TITLE, ".rst": TITLE, ".txt": TITLE, ".json": /^\{\n\s*"/ };

export interface Try {
  isFix: boolean;
  /** From 1. A later try is freer, or it would repeat the first. */
  round: number;
  /** Leaves all of each block to the model. */
  isFree: boolean;
}

async function targetsIn(path: string, attacher: Attacher, { isFix, isFree }: Try, voice: Voice): Promise<Target[]> {
  const text = await attacher.textOf(path);
  const others = attacher.found.filter((other) => other.path !== path).flatMap(({ focus }) => focus);
  const needsImport =
    isFree || others.some(({ name }) => mentions(attacher.request, name) && !mentions(text ?? "", name));
  return chooseParts(
    { path, text },
    attacher.found.find((shown) => shown.path === path),
    { request: attacher.request, needsImport, isFix },
    voice,
  );
}

/** Adds the standard modules that a change uses and does not import. It needs no model. */
export function missingImports({ change, problems = [] }: Outcome): Deed[] {
  const content = problems.flatMap(({ module }) => (module ? `import ${module}\n` : [])).join("");
  return change && content ? [{ name: "write", arguments: { path: change.path, content } }] : [];
}

/** What the model should know of a block before it writes it. The person is not shown this. */
function hintFor({ path, text }: Target, { files }: Parts, isFix: boolean): string {
  const { create, module, change, fix } = guideWording();
  if (text !== undefined) return isFix ? fix : change;
  return /\.js$/.test(path) && isModuleFolder(dirname(join(files.folder, path))) ? module : create;
}

/** A block's text without its own closing fence, and with that of a sample in it, which the stop sequence took. */
function closed(code: string, fence: string, language: string): string {
  // The model may open the block a second time.
  const lines = code
    .replace(/^\n+/, "")
    .split("\n")
    .filter((line, at) => !(at === 0 ? line.startsWith(fence) : language && line === fence + language));
  if (lines.filter((line) => line.startsWith(fence)).length % 2 === 0) return lines.join("\n");
  return (lines.at(-1) === fence ? lines.slice(0, -1) : [...lines, fence]).join("\n");
}

/** Whether a new Python file is a program that never starts: a function named after the file, and no call. */
async function lacksStart({ path, text }: Target, code: string): Promise<boolean> {
  const items = text === undefined && path.endsWith(".py") ? ((await outline(path, code))?.items ?? []) : [];
  const isProgram = items.some(({ name }) => name === "main" || name === basename(path, ".py"));
  return isProgram && !items.some(({ kind }) => kind === "main" || kind === "statement");
}

/** The new code of one target, with none of the copied code around it; or the reply, if it never ended. */
async function codeFor(target: Target, lead: string, attacher: Attacher, round: number, voice: Voice) {
  const { path, text = "" } = target;
  const [head, fence] = [headOf(target), fenceFor(text)];
  const partIn = (code: string) => (head ? wholePart(code, head, text) : undefined);
  const shown = attacher.found.find((other) => other.path === path);
  const first = (round === 1 && FIRST_WORDS[extname(path)]?.exec(shown?.text ?? "")?.[0]) || "";
  const known = round === 1 ? documentedHead(target, head) : undefined;
  const isCopying = (code: string) => known !== undefined && code.startsWith(known.start);
  const temperature = round > 1 ? 0.3 + round * 0.15 : undefined;
  const write = (start: string, isEnough?: (code: string) => boolean) =>
    voice.fill(target, start, { lead, temperature, isEnough });

  let filled = await write(head || first, (code) => isCopying(code) || partIn(code) !== undefined);
  if (known && isCopying(filled.code) && !filled.isEnded)
    filled = await write(known.whole, (code) => partIn(code) !== undefined);
  const draft = closed(filled.code.trimEnd(), fence, "");
  if (filled.isEnded && (await lacksStart(target, draft)))
    filled = await write(`${draft}\n\n\nif __name__ == "__main__":\n`);
  if (filled.reply.stop === "length" || filled.reply.runaway) return filled.reply;
  const written = filled.code.trimEnd();
  const code = closed(partIn(`${written}\n${fence}`) ?? written, fence, languageOf(path));
  return `${code}${footOf(code, head)}\n`;
}

/** A reply that writes each part to change, and has no words. */
export async function writeChange(parts: Parts, attacher: Attacher, voice: Voice, attempt: Try): Promise<Spoken> {
  const targets: Target[] = [];
  for (const path of await chooseFiles(attacher, attempt.isFix, voice))
    targets.push(...(await targetsIn(path, attacher, attempt, voice)));
  const deeds: Deed[] = [];
  let lead = "";
  for (const target of targets) {
    if (!lead || target.text === undefined) lead += `${hintFor(target, parts, attempt.isFix)}\n`;
    const content = await codeFor(target, lead, attacher, attempt.round, voice);
    if (typeof content !== "string") return content;
    const deed: Deed = { name: "write", arguments: { path: target.path, content } };
    deeds.push(deed);
    lead += `${voice.form.spell(deed)}\n`;
  }
  return deeds.length > 0 ? voice.saying(deeds) : voice.ask({});
}
