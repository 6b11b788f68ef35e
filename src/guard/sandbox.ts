import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { messageOf, SatyrnError } from "../base/errors.ts";
import { afterExit } from "../base/family.ts";
import { env } from "../config/env.ts";
import { runtimePath } from "../config/paths.ts";
import { realPath, settingPaths } from "./paths.ts";
import type { Permissions } from "./rules.ts";
import type { Backend } from "./sandbox/backend.ts";
import { openBubblewrap } from "./sandbox/bubblewrap.ts";
import { isOutOfSight, type Layout, Planner } from "./sandbox/layout.ts";
import { Placeholders } from "./sandbox/placeholders.ts";
import { openSeatbelt } from "./sandbox/seatbelt.ts";

/** All but `folder` and `permissions` are also the keys of `[sandbox]` in the settings. */
export interface SandboxOptions {
  folder: string;
  /** What their deny and ask rules keep from being read is hidden. */
  permissions?: Permissions;
  enabled?: boolean;
  network?: boolean;
  writable?: readonly string[];
  /** What would be hidden otherwise: a folder outside the project, or a secret file. */
  readable?: readonly string[];
}

export interface WrapOptions {
  /** The project cannot be changed either. */
  readOnly?: boolean;
  readable?: readonly string[];
  /** What the person let the command read outside the project. */
  approved?: readonly string[];
  /** Keeps .git, .satyrn and .mcp.json from being created, until `settle` or `close`. */
  reserve?: boolean;
}

export interface Sandbox {
  /** Probes on the first call. */
  available(): Promise<boolean>;
  /** Set once `available` has said no. */
  readonly whyNot: string | undefined;
  /** The command line that runs `argv` inside; with no sandbox, `argv` itself. */
  wrap(argv: readonly string[], cwd: string, options?: WrapOptions): Promise<string[]>;
  /** Whether the last command could not see this file, or the folder that it would be in. */
  hides(path: string): boolean;
  /** Tidies the project after a command, unless something still runs inside. */
  settle(): void;
  /** Ends all that runs inside, and removes the private temp folder. */
  close(): Promise<void>;
}

/** Build tools fail without a cache to write. They get one apart from the person's, which runs unconfined. */
const CACHES = ["GOCACHE", "npm_config_cache", "PIP_CACHE_DIR", "UV_CACHE_DIR", "CCACHE_DIR", "ZIG_GLOBAL_CACHE_DIR"];

/** Without a network, package managers would retry for a minute before they say so. */
const NO_RETRIES = {
  npm_config_fetch_retries: "0",
  npm_config_update_notifier: "false",
  PIP_RETRIES: "0",
  CARGO_NET_RETRY: "0",
  UV_HTTP_RETRIES: "0",
};

async function openBackend({ enabled = true, network = false }: SandboxOptions, folder: string): Promise<Backend> {
  if (!enabled) throw new SatyrnError("the settings turn it off");
  if (process.platform === "linux") return openBubblewrap(folder, network);
  if (process.platform === "darwin") return openSeatbelt(folder, network);
  throw new SatyrnError("this system has none; WSL2 has one");
}

function makeScratch(): { path: string; remove(): void } {
  const path = realPath(mkdtempSync(join(tmpdir(), "satyrn-sandbox-")));
  mkdirSync(join(path, "tmp"));
  writeFileSync(join(path, "hidden"), "# This secret file is hidden in the sandbox.\n");
  const cancel = afterExit(["rm", "-rf", path]);
  function remove() {
    try {
      rmSync(path, { recursive: true, force: true });
      cancel();
    } catch {
      // A command left a folder there that cannot be emptied; the system clears its temp folder.
    }
  }
  return { path, remove };
}

export function openSandbox(options: SandboxOptions): Sandbox {
  const folder = realPath(options.folder);
  const placeholders = new Placeholders(folder);
  let opening: Promise<Backend | undefined> | undefined;
  let opened: Backend | undefined;
  let scratch: ReturnType<typeof makeScratch> | undefined;
  let planner: Planner | undefined;
  let layout: Layout = [];
  let whyNot: string | undefined;

  function backend(): Promise<Backend | undefined> {
    opening ??= openBackend(options, folder).then(
      (ready) => (opened = ready),
      (error) => {
        whyNot = messageOf(error);
        return undefined;
      },
    );
    return opening;
  }

  function variables(cache: string): Record<string, string> {
    return {
      ...Object.fromEntries(CACHES.map((name) => [name, join(cache, name.toLowerCase())])),
      ...(options.network ? {} : NO_RETRIES),
      // Go takes any .git folder for a repository, and stops when git disagrees.
      ...(placeholders.holds(".git") ? { GOFLAGS: `${env.GOFLAGS ?? ""} -buildvcs=false`.trim() } : {}),
    };
  }

  return {
    available: async () => (await backend()) !== undefined,
    get whyNot() {
      return whyNot;
    },
    async wrap(argv, cwd, { readOnly = false, readable = [], approved = [], reserve = false } = {}) {
      const ready = await backend();
      if (!ready) return [...argv];
      scratch ??= makeScratch();
      const cache = realPath(runtimePath("sandbox-cache"));
      mkdirSync(cache, { recursive: true });
      if (reserve && !readOnly && process.platform === "linux") placeholders.hold();
      const writable = [...settingPaths(folder, options.writable), cache];
      const wanted = {
        approved: [...approved, ...settingPaths(folder, options.readable)],
        readOnly,
        writable,
        readable: settingPaths(folder, [...(options.readable ?? []), ...readable]),
      };
      planner ??= new Planner(folder, options.permissions);
      layout = planner.layout(wanted);
      return [
        ...(await ready.prefix({ layout, cwd: realPath(cwd), scratch: scratch.path, env: variables(cache) })),
        ...argv,
      ];
    },
    hides: (path) => isOutOfSight(layout, path) || isOutOfSight(layout, dirname(path)),
    settle() {
      if (!opened?.busy()) placeholders.release();
    },
    async close() {
      await (await opening)?.close();
      placeholders.release();
      scratch?.remove();
      opening = opened = scratch = undefined;
    },
  };
}
