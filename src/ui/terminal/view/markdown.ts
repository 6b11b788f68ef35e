import { Markdown, type MarkdownTheme, setCapabilities } from "@earendil-works/pi-tui";
import kleur from "kleur";
import { clean, plain } from "./text.ts";

// A link shows its address, so that its words cannot hide where it leads.
setCapabilities({ images: null, trueColor: false, hyperlinks: false });

const theme: MarkdownTheme = {
  heading: kleur.bold,
  link: kleur.blue,
  linkUrl: kleur.dim,
  code: kleur.cyan,
  codeBlock: plain,
  codeBlockBorder: kleur.dim,
  codeBlockIndent: "",
  quote: kleur.dim,
  quoteBorder: kleur.dim,
  hr: kleur.dim,
  listBullet: kleur.dim,
  bold: kleur.bold,
  italic: kleur.italic,
  strikethrough: kleur.strikethrough,
  underline: kleur.underline,
};

/** The grammars are large, so they load after the first frame. Until then code is drawn plain. */
export async function loadHighlighter(): Promise<void> {
  if (!kleur.enabled) return;
  const { highlight } = await import("./highlight.ts");
  theme.highlightCode = (code, language = "") => highlight(code, language.split(/[\s:]/)[0] ?? "");
}

export function markdown(text: string, width: number): string[] {
  // A fence that has only just opened counts as one when its line has ended.
  return new Markdown(`${clean(text).trimEnd()}\n`, 0, 0, theme).render(width).map((line) => line.trimEnd());
}

/** Cuts Markdown into pieces that draw the same alone as together: at blank lines outside fences and list items. */
export function paragraphs(text: string): string[] {
  const pieces: string[][] = [];
  let fence: string | undefined;
  let afterBlank = true;
  for (const line of text.split("\n")) {
    if (pieces.length === 0 || (afterBlank && !fence && /^\S/.test(line))) pieces.push([]);
    pieces.at(-1)?.push(line);
    afterBlank = line.trim() === "";
    const [, marks, info] = /^\s*(`{3,}(?!.*`)|~{3,})(.*)/.exec(line) ?? [];
    if (!fence) fence = marks;
    else if (marks?.startsWith(fence) && !info?.trim()) fence = undefined;
  }
  return pieces.map((lines) => lines.join("\n").trimEnd()).filter(Boolean);
}
