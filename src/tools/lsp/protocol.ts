// The few shapes of the Language Server Protocol that are used. Lines and characters count from 0, in UTF-16 units.
import { extname } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

export interface Position {
  line: number;
  character: number;
}

export interface Diagnostic {
  range: { start: Position };
  severity?: number;
  message: string;
}

export type Location =
  { uri: string; range: { start: Position } } | { targetUri: string; targetSelectionRange: { start: Position } };

export type Markup = string | { value: string };

export interface Capabilities {
  textDocumentSync?: number | { save?: unknown } | null;
  diagnosticProvider?: unknown;
  executeCommandProvider?: { commands: string[] };
}

export const CLIENT_CAPABILITIES = {
  workspace: { configuration: true, workspaceFolders: true, didChangeWatchedFiles: { dynamicRegistration: true } },
  textDocument: {
    synchronization: { didSave: true },
    publishDiagnostics: { versionSupport: true },
    diagnostic: { dynamicRegistration: true },
    hover: { contentFormat: ["plaintext", "markdown"] },
  },
};

export const FILE_EVENT = { created: 1, changed: 2, deleted: 3 };

/** The identifiers that are not simply the file's ending. */
const LANGUAGES: Record<string, string> = {
  typescript: "ts mts cts",
  typescriptreact: "tsx",
  javascript: "js mjs cjs",
  javascriptreact: "jsx",
  python: "py pyi",
  rust: "rs",
  ruby: "rb",
  csharp: "cs",
  kotlin: "kt",
  c: "h",
  cpp: "cc cxx hpp",
  "objective-c": "m",
  "objective-cpp": "mm",
  clojure: "clj",
  elixir: "ex exs",
  erlang: "erl hrl",
  fsharp: "fs",
  perl: "pl pm",
  powershell: "ps1",
  shellscript: "sh bash",
  markdown: "md",
  yaml: "yml",
};

export function languageOf(path: string): string {
  const ending = extname(path).slice(1).toLowerCase();
  return Object.keys(LANGUAGES).find((name) => LANGUAGES[name]?.split(" ").includes(ending)) ?? ending;
}

export const uriOf = (path: string) => pathToFileURL(path).href;

/** Servers escape a URI in ways of their own, so paths are what is compared. */
export function pathOf(uri: string): string {
  try {
    return fileURLToPath(uri).replace(/^[a-z]:/, (drive) => drive.toUpperCase());
  } catch {
    return uri;
  }
}
