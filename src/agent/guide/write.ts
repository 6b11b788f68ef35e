import { basename, dirname, join } from "node:path";
import { isModuleFolder } from "../../workspace/source/modules.ts";
import { outline } from "../../workspace/source/outline.ts";
import { mentions } from "../../workspace/source/words.ts";
import { type Attacher, fenceFor, languageOf } from "../context/attach.ts";
import type { Outcome } from "../executor.ts";
import type { Parts } from "../parts.ts";
import { guideWording } from "../prompts.ts";
import type { Spoken } from "../speaker.ts";
import { documentedHead, footOf, headOf, type Target, wholePart } from "./block.ts";
import { chooseFiles, chooseParts } from "./targets.ts";
import type { Voice } from "./voice.ts";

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

/** A block with the standard modules that a change uses and does not import. It needs no model. */
export function missingImports({ change, content }: Outcome): string {
  const lines = [...content.matchAll(/(\w+) is not imported/g)].map(([, name]) => `import ${name}\n`);
  return change && lines.length > 0 ? `${change.path}\n\`\`\`python\n${lines.join("")}\`\`\`` : "";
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

/** A reply that is a block for each part to change, with none of the words and copied code around them. */
export async function writeChange(parts: Parts, attacher: Attacher, voice: Voice, attempt: Try): Promise<Spoken> {
  const { isFix, round } = attempt;
  const targets: Target[] = [];
  for (const path of await chooseFiles(attacher, isFix, voice))
    targets.push(...(await targetsIn(path, attacher, attempt, voice)));
  const blocks: string[] = [];
  let lead = "";
  for (const target of targets) {
    const head = headOf(target);
    const fence = fenceFor(target.text ?? "");
    const top = `${target.path}\n${fence}${languageOf(target.path)}\n`;
    const partIn = (text: string) => (head ? wholePart(text.slice(top.length), head, target.text ?? "") : undefined);
    if (!lead || target.text === undefined) lead += `${hintFor(target, parts, isFix)}\n`;
    // Given an empty block for a document, the model closes it and talks.
    const title =
      round === 1 && /\.(md|rst|txt)$/.test(target.path)
        ? (attacher.found.find(({ path }) => path === target.path)?.text.match(/^.+\n/)?.[0] ?? "")
        : "";
    const known = round === 1 ? documentedHead(target, head) : undefined;
    const hasReached = (text: string) => known !== undefined && text.startsWith(top + known.start);
    const write = (opening: string, isEnough: (text: string) => boolean) =>
      voice.ask({
        lead,
        opening,
        stop: [`\n${fence}\n`],
        temperature: round > 1 ? 0.3 + round * 0.15 : undefined,
        isEnough,
      });
    let reply = await write(top + (head || title), (text) => hasReached(text) || partIn(text) !== undefined);
    if (known && hasReached(reply.text) && reply.stop === "halted")
      reply = await write(top + known.whole, (text) => partIn(text) !== undefined);
    const draft = closed(reply.text.slice(top.length).trimEnd(), fence, "");
    if (reply.stop === "done" && (await lacksStart(target, draft))) {
      reply = await write(`${top}${draft}\n\n\nif __name__ == "__main__":\n`, () => false);
    }
    if (reply.stop === "length" || reply.runaway) return reply;
    const code = partIn(`${reply.text.trimEnd()}\n${fence}`) ?? reply.text.slice(top.length).trimEnd();
    const text = closed(code, fence, languageOf(target.path));
    const block = `${target.path}\n${fenceFor(text)}${languageOf(target.path)}\n${text}${footOf(text, head)}\n${fenceFor(text)}\n`;
    blocks.push(block);
    lead += block;
  }
  return blocks.length > 0 ? voice.saying(blocks.join("").trimEnd()) : voice.ask({});
}
