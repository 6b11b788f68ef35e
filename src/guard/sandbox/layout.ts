// What a sandboxed command sees of the file system, apart from how each platform enforces it.
import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { isInside, readText } from "../../base/files.ts";
import { env, isSecretName } from "../../config/env.ts";
import { runtimePath } from "../../config/paths.ts";
import { gitFolders, realPath } from "../paths.ts";
import { addSecret, secretPlaces } from "../secrets.ts";
import type { Scanner } from "./scan.ts";

/** `private` stands the sandbox's own temp folder in for the real one. */
export type Access = "write" | "read" | "hidden" | "private";

/** Exceptions to "all is readable, nothing is writable". Outer paths come first, and an inner one overrides. */
export type Layout = [path: string, access: Access][];

export interface Wanted {
  folder: string;
  /** The root of the repository that holds it. */
  root: string;
  readOnly: boolean;
  writable: readonly string[];
  readable: readonly string[];
}

export const TEMP_FOLDERS = process.platform === "linux" ? ["/tmp", "/var/tmp"] : [];

/** Where services keep their sockets, and what of that ordinary programs still need. */
const SERVICES = process.platform === "linux" ? ["/run", "/mnt/wslg", env.XDG_RUNTIME_DIR ?? "/run"] : [tmpdir()];
const SYSTEM_LINKS = ["/run/current-system", "/etc/resolv.conf"];

/** A socket can be used through a read-only mount, so each one that has a name is hidden. */
function hostSockets(): string[] {
  return [...(readText("/proc/net/unix") ?? "").matchAll(/ (\/.*)$/gm)].map(([, path = ""]) => path);
}

/** The folders of the programs on the PATH, with the libraries beside them. */
function toolchains(): string[] {
  const folders = [...(env.PATH ?? "").split(delimiter).filter(isAbsolute), dirname(process.execPath)];
  const isPrefix = (folder: string) => ["lib", "pkg"].some((name) => existsSync(join(folder, name)));
  return folders.flatMap((bin) => (basename(bin) === "bin" && isPrefix(dirname(bin)) ? [bin, dirname(bin)] : [bin]));
}

/** git can show a hidden file from its history, so the values are also masked in what commands print. */
function learnSecrets(path: string): void {
  try {
    const stats = statSync(path);
    if (!stats.isFile() || stats.size > 64_000) return;
    const text = readFileSync(path, "utf8");
    for (const [, name = "", value = ""] of text.matchAll(/([\w.-]{1,80})["']? *[=:] *["']?([^\s"']+)/g)) {
      addSecret(isSecretName(name) ? value : (/:\/\/[^:/@]*:([^@/]+)@/.exec(value)?.[1] ?? ""));
    }
    if (text.includes("PRIVATE KEY-----")) for (const line of text.match(/^[\w+/=]{40,}/gm) ?? []) addSecret(line);
  } catch {
    // A file that satyrn cannot read has nothing to teach it.
  }
}

export function layoutOf({ folder, root, readOnly, writable, readable }: Wanted, scanner: Scanner): Layout {
  const entries = new Map<string, Access>();
  const accessTo = (path: string): Access =>
    entries.get(path) ?? (path === dirname(path) ? "read" : accessTo(dirname(path)));
  /** Gives `access` to those of `paths` that exist, and for now have one of the accesses in `over`. */
  const set = (paths: readonly string[], access: Access, over?: readonly Access[]) => {
    for (const path of [...new Set(paths)].filter(existsSync).map((path) => realPath(path))) {
      if (!over || over.includes(accessTo(path))) entries.set(path, access);
    }
  };
  const runtime = realPath(runtimePath());
  const repository = gitFolders(root);
  // A worktree may link to the dependencies of the main tree.
  const trees = [root, ...repository.filter((path) => basename(path) === ".git").map(dirname)];
  const found = scanner.search([folder, ...trees], runtime);
  found.secrets.forEach(learnSecrets);

  set(TEMP_FOLDERS, "private");
  set(SERVICES, "hidden", ["read"]);
  set([runtime], "hidden");
  const needed = [homedir(), ...trees, ...repository, ...toolchains(), ...SYSTEM_LINKS];
  set(
    needed.filter((path) => !entries.has(realPath(path))),
    "read",
    ["hidden", "private"],
  );
  set([folder], readOnly ? "read" : "write");
  set(
    writable.filter((path) => !readOnly || !isInside(folder, path)),
    "write",
  );
  set(
    [...found.guarded, ...repository].filter((path) => !writable.includes(path)),
    "read",
    ["write"],
  );
  const secrets = [...found.secrets, ...scanner.list(homedir()).secrets, ...secretPlaces(), ...hostSockets()];
  const opened = (path: string) => readable.some((place) => path.startsWith(place) && isInside(place, path));
  set(
    secrets.filter((path) => !opened(path) && !writable.includes(path)),
    "hidden",
    ["read", "write"],
  );
  set(readable, "read", ["hidden", "private"]);

  return [...entries]
    .filter(([path, access]) => access !== "hidden" || ["read", "write"].includes(accessTo(dirname(path))))
    .sort(([a], [b]) => a.length - b.length);
}
