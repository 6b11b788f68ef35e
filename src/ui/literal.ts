/** Control and format characters, and every blank or invisible one but the plain space and the line feed. */
const UNSEEN = /(?![ \n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

const NAMES: Record<string, string> = { "\x1b": "ESC", "\r": "CR", "\t": "TAB" };

function nameOf(character: string): string {
  const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
  return `‹${NAMES[character] ?? `U+${code}`}›`;
}

/** Names each character that would not be seen. Unlike `printable`, it removes nothing. */
export function reveal(text: string): string {
  return text.replace(UNSEEN, nameOf);
}

/** What a person is asked to approve, with nothing unseen and no padding that could push a part out of view. */
export function literal(text: string): string {
  return reveal(text)
    .replace(/ {25,}/g, (run) => ` ‹${run.length} spaces› `)
    .replace(/\n(?: *\n){3,}/g, (run) => `\n‹${run.split("\n").length - 2} blank lines›\n`);
}
