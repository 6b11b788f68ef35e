// Which files and definitions a change is for. Code narrows them down, and the model chooses among what is left.
import { basename } from "node:path";
import { pathOn } from "../../model/dialects/text.ts";
import { flatten, type Item, outline } from "../../workspace/source/outline.ts";
import { grammarOf } from "../../workspace/source/parser.ts";
import { mentions, ownName } from "../../workspace/source/words.ts";
import type { Attacher, Attachment } from "../context/attach.ts";
import { TEST_FILE } from "../context/locate.ts";
import { guideWording } from "../prompts.ts";
import type { Target } from "./block.ts";
import type { Voice } from "./voice.ts";

const MOST_FILES = 4;
const MOST_PARTS = 4;

/** The files to change, in order. A failing test says what is right, so a fix leaves it alone. */
export async function chooseFiles(attacher: Attacher, isFix: boolean, voice: Voice): Promise<string[]> {
  const { existing, missing } = attacher.named;
  const shown = attacher.found.map(({ path }) => path);
  const code = shown.filter((path) => !TEST_FILE.test(path) || (!isFix && existing.includes(path)));
  const known = [...missing, ...(code.length + missing.length > 0 ? code : shown)];
  const isNamed = existing.length + missing.length > 0;
  if (known.length === 1 && (isNamed || isFix || attacher.found[0]?.focus.length)) return known;
  const said = await voice.names(guideWording().files, Math.min(MOST_FILES, known.length || 1));
  const chosen = said.flatMap((name) => {
    const path = known.find((other) => other === name || other.endsWith(`/${name}`));
    const isNew = !isNamed && !isFix && !attacher.listed.some((other) => basename(other) === basename(name));
    return path ?? (isNew ? (pathOn(name, { isFile: () => false }) ?? []) : []);
  });
  const sure = missing.filter(grammarOf);
  return chosen.length > 0 ? [...new Set([...sure, ...chosen])] : known.slice(0, 1);
}

/** The parts of a file to write again. One target without a part leaves the whole block to the model. */
export async function chooseParts(
  { path, text }: Pick<Target, "path" | "text">,
  shown: Attachment | undefined,
  { request, needsImport, isFix }: { request: string; needsImport: boolean; isFix: boolean },
  voice: Voice,
): Promise<Target[]> {
  const parsed = text === undefined ? undefined : await outline(path, text);
  const items = parsed && !parsed.broken ? parsed.items : [];
  const whole = { path, text, items };
  const parts = flatten(items).filter(({ name, members }) => name && !members);
  const versionOf = ({ key }: Item) => parts.filter((part) => part.key === key);
  const focus = shown?.focus.flatMap(versionOf) ?? [];
  const isScript = items.some(({ kind }) => kind === "statement" || kind === "main");
  if (
    needsImport ||
    (focus.length === 0 && !parts.some(({ kind }) => kind === "definition")) ||
    (isScript && focus.length === 0)
  )
    return [whole];
  const [only, other] = focus.length > 0 ? focus : parts;
  // A definition that the person named, or that a failure blames, needs no asking. Nor does a table that a search found.
  const isSure =
    only?.kind === "definition"
      ? isFix || mentions(request, only.name)
      : focus.length > 0 && !mentions(request, only?.name ?? "");
  if (only && !other && isSure) return [{ ...whole, item: only, isGuess: only.kind === "definition" && !isFix }];
  const said = await voice.names(
    guideWording().parts.replace("FILE", path),
    Math.min(MOST_PARTS, Math.max(2, focus.length)),
  );
  const targets = [...new Set(said)].flatMap((name): Target[] => {
    const own = ownName(name);
    const [item, twin] = parts.filter((part) => part.name === own);
    if (item && !twin) return [{ ...whole, item: focus.find((part) => part.name === own) ?? item }];
    if (item || mentions(text ?? "", own) || !mentions(request, own)) return item ? [whole] : [];
    // A new function is begun as its neighbours are: in the class concerned, or else at the top level.
    const isHome = (other: Item) =>
      name.startsWith(`${other.name}.`) || shown?.focus.some(({ key }) => key === other.key);
    const owner = items.find((other) => other.members && isHome(other));
    const like = (owner?.members ?? items).findLast(({ kind, members }) => kind === "definition" && !members);
    return [like ? { ...whole, item: like, newName: own } : whole];
  });
  return targets.length === 0 || targets.includes(whole) ? [whole] : targets;
}
