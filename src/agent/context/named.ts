import { basename } from "node:path";
import { type ProjectFiles, statOf } from "../../workspace/files.ts";

const MENTION = /@"([^"\n]+)"|["'`]([^"'`\n]+\.\w+)["'`]|[\p{Script=Latin}\d_.~@$/\\+-]+|[^\s"'`,;:()]+\.\w+/gu;
/** Endings that mark a word as a file's name, where no such file exists to prove it. */
const FILE_ENDING =
  /.\.(py|[cm]?[jt]sx?|go|rs|java|kt|swift|c|cc|cpp|h|hpp|cs|rb|php|lua|pl|r|sh|ps1|sql|html|s?css|vue|svelte|json|toml|ya?ml|ini|cfg|conf|xml|md|rst|txt|csv|tsv|ipynb)$/;
const MOST_MENTIONS = 2000;
const MOST_NAMESAKES = 2;

export interface Named {
  /** Relative to the project, in the order in which they are named. */
  existing: string[];
  missing: string[];
}

/** The files that a text names, by path or by name alone. */
export function namedFiles(text: string, files: ProjectFiles, listed: readonly string[]): Named {
  const existing = new Set<string>();
  const missing = new Set<string>();
  const isFile = (path: string) => path.length < 250 && !path.includes("\0") && statOf(files.resolve(path))?.isFile();
  const visit = (word: string, isMeant: boolean): void => {
    const path = [word, word.replace(/^@|[.-]+$/g, "")].find(
      (spelling) => (isMeant || /[./A-Z]/.test(spelling)) && isFile(spelling),
    );
    if (path) existing.add(files.relative(files.resolve(path)));
    const bare = word.replace(/^@|^\.\/|[.-]+$/g, "").replaceAll("\\", "/");
    const hasSpaces = /\s/.test(bare);
    if (!path && hasSpaces) for (const part of bare.split(/\s+/)) visit(part, false);
    if (path || hasSpaces || !/\.\w+$/.test(bare) || bare.includes("//")) return;
    const namesakes = listed.filter((file) => file.endsWith(`/${bare}`));
    if (namesakes.length <= MOST_NAMESAKES) for (const file of namesakes) existing.add(file);
    // Node.js and Vue.js are not files to create.
    if (namesakes.length === 0 && FILE_ENDING.test(bare) && !/^[A-Z][a-z]+\.js$|^node\.js$/.test(basename(bare)))
      missing.add(bare);
  };
  const mentions = [...text.matchAll(MENTION)].filter(([word]) => /[./@A-Z]/.test(word)).slice(0, MOST_MENTIONS);
  for (const [word, mention, quoted] of mentions) visit(mention ?? quoted ?? word, word.startsWith("@"));
  return { existing: [...existing], missing: [...missing] };
}
