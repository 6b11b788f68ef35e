// What a sandboxed command sees of the file system, apart from how each platform enforces it.
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { isInside, readText } from "../../base/files.ts";
import { env, isSecretName } from "../../config/env.ts";
import { repositoryRoot, runtimePath } from "../../config/paths.ts";
import { ancestry, gitFolders, passesThrough, realPath } from "../paths.ts";
import { type Permissions, withheldBy } from "../rules.ts";
import { addSecret, secretPlaces } from "../secrets.ts";
import { type Found, Scanner } from "./scan.ts";
import { programPlaces, toolHomes } from "./toolchains.ts";

/** `private` stands the sandbox's own temp folder in for the real one, and `link` keeps a link in a hidden folder. */
export type Access = "write" | "read" | "hidden" | "private" | "link";
const SEEN: readonly Access[] = ["read", "write"];
const UNSEEN: readonly Access[] = ["hidden", "private"];

/** Exceptions to "all is readable, nothing is writable". Outer paths come first, and an inner one overrides. */
export type Layout = [path: string, access: Access][];

export interface Wanted {
  readOnly: boolean;
  writable: readonly string[];
  readable: readonly string[];
  /** What the person chose to show. It is searched for secrets, as the project is. */
  approved: readonly string[];
}

export const TEMP_FOLDERS = process.platform === "linux" ? ["/tmp", "/var/tmp"] : [];

/** Where services keep their sockets, and what of that ordinary programs still need. */
const SERVICES = process.platform === "linux" ? ["/run", "/mnt/wslg", env.XDG_RUNTIME_DIR ?? "/run"] : [tmpdir()];
const SYSTEM_LINKS = ["/run/current-system", "/etc/resolv.conf"];

/** A socket can be used through a read-only mount, so each one that has a name is hidden. */
function hostSockets(): string[] {
  return [...(readText("/proc/net/unix") ?? "").matchAll(/ (\/.*)$/gm)].map(([, path = ""]) => path);
}

/** Where programs are installed. Any other folder at the top may hold someone's work. */
const SYSTEM = /^(usr|s?bin|lib\w*|etc|opt|var|proc|sys|dev|nix|gnu|snap|System|Library|Applications|private)$/;
const IN_VAR = ["home", "www", "mail", "spool", "log", "backups"].map((name) => `/var/${name}`);
/** These hold installed programs, and now and then a project. */
const DEPLOYED = ["/opt", "/usr/src", "/usr/local/src"];

function personalFolders(): string[] {
  const top = readdirSync("/", { withFileTypes: true }).filter((entry) => entry.isDirectory());
  const others = top.filter(({ name }) => !SYSTEM.test(name)).map(({ name }) => `/${name}`);
  return [...others, ...IN_VAR, homedir()].filter((path) => realPath(path) !== "/");
}

/** The links that lie on the way to a path that exists. */
function linksTo(path: string): string[] {
  return ancestry(path).flatMap((step) => {
    const link = join(realPath(dirname(step)), basename(step));
    return lstatSync(step).isSymbolicLink() ? [link, ...linksTo(resolve(dirname(link), readlinkSync(link)))] : [];
  });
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

function accessIn(entries: ReadonlyMap<string, Access>, path: string): Access {
  return entries.get(path) ?? (path === dirname(path) ? "read" : accessIn(entries, dirname(path)));
}

/** Whether a command would miss this file, which exists. */
export function isOutOfSight(layout: Layout, path: string): boolean {
  const real = realPath(path);
  const leadsOn = layout.some(([inner]) => isInside(real, inner));
  return existsSync(real) && !leadsOn && UNSEEN.includes(accessIn(new Map(layout), real));
}

/** Works out the layouts of one sandbox. It remembers what it can, since each command needs a new one. */
export class Planner {
  private readonly scanner: Scanner;
  private readonly runtime = realPath(runtimePath());
  private readonly closed = [...personalFolders(), ...SERVICES].map((path) => realPath(path));
  private readonly repository: string[];
  /** A worktree may link to the dependencies of the main tree. */
  private readonly trees: string[];
  private readonly tools: { known: string[]; others: string[]; links: string[] };

  constructor(
    private readonly folder: string,
    permissions: Permissions | undefined,
  ) {
    const root = repositoryRoot(folder);
    this.repository = gitFolders(root);
    this.trees = [root, ...this.repository.filter((path) => basename(path) === ".git").map(dirname)];
    this.scanner = new Scanner(withheldBy(permissions, [folder, ...this.trees]));

    const broad = [homedir(), this.runtime, ...TEMP_FOLDERS, ...SERVICES].map((path) => realPath(path));
    const usable = (paths: readonly string[]) =>
      [...new Set(paths)].filter((path) => existsSync(path) && !broad.some((place) => isInside(realPath(path), place)));
    const above = this.trees.flatMap((tree) => ancestry(dirname(tree))).map((path) => join(path, "node_modules"));
    const known = usable([...toolHomes(), ...above, ...SYSTEM_LINKS].filter((path) => !passesThrough(folder, path)));
    const others = usable(programPlaces(folder));
    const closed = [...this.closed, ...TEMP_FOLDERS, this.runtime];
    const homes = known.map((path) => realPath(path));
    this.tools = {
      known: homes,
      others: [...new Set(others.map((path) => realPath(path)))].filter((path) =>
        closed.some((place) => isInside(place, path)),
      ),
      links: [...new Set([...known, ...others, homedir()].filter(existsSync).flatMap(linksTo))],
    };
  }

  /** The secret, protected and withheld files in all that is shown and may hold the person's work. */
  private search({ writable, approved }: Wanted): Found {
    const { scanner, tools, runtime } = this;
    const own = scanner.search([this.folder, ...this.trees], runtime);
    own.secrets.forEach(learnSecrets);
    const unknown = tools.others.filter((path) => !tools.known.some((home) => isInside(home, path)));
    const checkouts = [...unknown, ...writable].filter((path) => existsSync(join(path, ".git")));
    const shown = [...approved, ...checkouts];
    const listed = [homedir(), ...unknown, ...DEPLOYED.flatMap((path) => scanner.list(path).folders)];
    const all = [own, scanner.search(shown, runtime), ...listed.map((path) => scanner.list(path))];
    return {
      secrets: all.flatMap(({ secrets }) => secrets),
      guarded: all.flatMap(({ guarded }) => guarded),
      withheld: [...all.flatMap(({ withheld }) => withheld), ...scanner.searchNamed(this.trees, runtime)],
    };
  }

  layout(wanted: Wanted): Layout {
    const { readOnly, writable, readable, approved } = wanted;
    const { folder, repository, tools } = this;
    const entries = new Map<string, Access>();
    const accessTo = (path: string) => accessIn(entries, path);
    /** Gives `access` to those of `paths` that exist, and for now have one of the accesses in `over`. */
    const set = (paths: readonly string[], access: Access, over?: readonly Access[]) => {
      const real = [...new Set(paths)].filter(existsSync).map((path) => realPath(path));
      for (const path of real.sort((a, b) => a.length - b.length)) {
        if (!over || over.includes(accessTo(path))) entries.set(path, access);
      }
    };
    const found = this.search(wanted);

    set(this.closed, "hidden");
    set(TEMP_FOLDERS, "private");
    const trees = [...this.trees, ...repository].filter((path) => !TEMP_FOLDERS.includes(path));
    const shown = [...trees, ...tools.known, ...tools.others, ...approved, ...readable];
    const isOwn = (path: string) => isInside(this.runtime, path);
    set(
      shown.filter((path) => !isOwn(path)),
      "read",
      UNSEEN,
    );
    set([this.runtime], "hidden");
    set(shown.filter(isOwn), "read", UNSEEN);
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

    // Naming a folder in the project can only be meant to open its secrets. Naming one elsewhere just shows it.
    const opens = (place: string, path: string) => (isInside(folder, place) ? isInside(place, path) : place === path);
    const secrets = [...found.secrets, ...secretPlaces(), ...hostSockets()];
    set(
      secrets.filter((path) => !readable.some((place) => opens(place, path)) && !writable.includes(path)),
      "hidden",
      SEEN,
    );
    set(readable, "read", UNSEEN);
    // A mount cannot be renamed, which would take a file out from under its rule.
    const parents = found.withheld.flatMap((path) => ancestry(dirname(path)));
    set(parents, "write", ["write"]);
    set(found.withheld, "hidden", SEEN);

    const links = tools.links.filter((link) => !entries.has(link) && accessTo(dirname(link)) === "hidden");
    return [...entries]
      .filter(([path, access]) => access !== "hidden" || accessTo(dirname(path)) !== "hidden")
      .concat(links.map((link) => [link, "link"]))
      .sort(([a], [b]) => a.length - b.length);
  }
}
