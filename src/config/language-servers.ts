import { SatyrnError } from "../base/errors.ts";
import type { LanguageServerSettings } from "./schema/extensions.ts";
import type { Settings } from "./settings.ts";

export interface LanguageEntry extends LanguageServerSettings {
  name: string;
  extensions: string[];
  /** Command lines, of which the first that is installed is used. */
  candidates: string[][];
  isConfigured: boolean;
}

const KNOWN: Record<string, Pick<LanguageEntry, "extensions" | "candidates" | "initialization">> = {
  typescript: {
    extensions: [".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"],
    candidates: [["typescript-language-server", "--stdio"]],
    // It would download types, and answer from a server that knows one file while the project loads.
    initialization: { disableAutomaticTypingAcquisition: true, tsserver: { useSyntaxServer: "never" } },
  },
  python: {
    extensions: [".py", ".pyi"],
    candidates: [["pyright-langserver", "--stdio"], ["basedpyright-langserver", "--stdio"], ["pylsp"]],
  },
  go: { extensions: [".go"], candidates: [["gopls"]] },
};

/** The language servers that may be used, those of the settings first. Nothing is looked for on the disk yet. */
export function languageEntries({ lsp = {} }: Pick<Settings, "lsp">): LanguageEntry[] {
  const names = [...new Set([...Object.keys(lsp), ...Object.keys(KNOWN)])].filter(
    (name) => lsp[name]?.enabled !== false,
  );
  return names.map((name) => {
    const { command, args, ...given } = { ...KNOWN[name], ...lsp[name] };
    const known = given.candidates?.map(([program = "", ...usual]) => [program, ...(args ?? usual)]);
    const usual = known?.find(([program]) => program === command?.split(/[\\/]/).at(-1))?.slice(1);
    const candidates = command ? [[command, ...(args ?? usual ?? [])]] : known;
    if (!candidates || !given.extensions) {
      throw new SatyrnError(
        `[lsp.${name}] in the settings needs a command and extensions.`,
        `Add them, or name a server that satyrn knows: ${Object.keys(KNOWN).join(", ")}.`,
      );
    }
    return { ...given, name, candidates, extensions: given.extensions, isConfigured: name in lsp };
  });
}
