// Each command gets mounts of its own, inside one network and process list that last as long as the sandbox. So a
// server that one command starts is there for the next, and ending the keeper of those namespaces ends everything.

import { spawn } from "node:child_process";
import { existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { SatyrnError } from "../../base/errors.ts";
import { isInside } from "../../base/files.ts";
import { sha256 } from "../../base/hash.ts";
import { findProgram, start } from "../../base/process.ts";
import { findBubblewrap } from "../../config/bubblewrap.ts";
import { repositoryRoot } from "../../config/paths.ts";
import { realPath } from "../paths.ts";
import type { Backend, Confinement } from "./backend.ts";
import { quietIndex } from "./git-index.ts";

interface Keeper {
  pid: number;
  alive(): boolean;
  end(): Promise<void>;
}

function startKeeper(bwrap: string, namespaces: readonly string[]): Promise<Keeper | undefined> {
  const args = [...namespaces, "--die-with-parent", "--dev-bind", "/", "/", "--proc", "/proc", "--info-fd", "2"];
  const child = spawn(bwrap, [...args, "/bin/sh", "-c", "echo; read _"], { cwd: "/", env: {}, detached: true });
  const exited = new Promise<undefined>((done) =>
    child.on("exit", () => done(undefined)).on("error", () => done(undefined)),
  );
  const ready = new Promise((done) => child.stdout.once("data", done));
  const named = new Promise<number>((done) => {
    let info = "";
    child.stderr.on("data", (chunk) => {
      info += chunk;
      const pid = /"child-pid": (\d+)\D/.exec(info)?.[1];
      if (pid) done(Number(pid));
    });
  });
  const alive = () => child.exitCode === null && child.signalCode === null;
  const keeper = Promise.all([named, ready]).then(([pid]): Keeper => {
    for (const handle of [child, child.stdin, child.stdout, child.stderr]) (handle as Socket).unref();
    async function end() {
      if (!alive()) return;
      child.ref();
      child.stdin.end();
      await exited;
    }
    return { pid, alive, end };
  });
  return Promise.race([keeper, exited]);
}

/** bubblewrap takes 9,000 arguments. */
const MOST_MOUNTS = 2000;

function mounts({ layout, scratch }: Confinement): string[] {
  if (layout.length > MOST_MOUNTS) {
    throw new SatyrnError(
      `The sandbox cannot hide more than ${MOST_MOUNTS} secret and denied files one by one.`,
      "Name their folder in a deny rule, such as read(data/).",
    );
  }
  const sealed: string[] = [];
  const args = layout.flatMap(([path, access]) => {
    if (access === "private") return ["--bind", join(scratch, "tmp"), path];
    if (access === "link") return ["--symlink", realPath(path), path];
    if (access !== "hidden") return [access === "write" ? "--bind-try" : "--ro-bind-try", path, path];
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isDirectory()) return stats ? ["--ro-bind", join(scratch, "hidden"), path] : [];
    sealed.push("--remount-ro", path);
    return ["--tmpfs", path];
  });
  return [...args, ...sealed];
}

/** Passes options through a file. On the command line they would fill `ps`, and `pkill -f npm` would match them. */
function withOptions(bwrap: readonly string[], options: readonly string[], scratch: string): string[] {
  const content = options.map((option) => `${option}\0`).join("");
  const file = join(scratch, sha256(content));
  if (!existsSync(file)) writeFileSync(file, content);
  return ["/bin/sh", "-c", 'exec "$@" 9<"$0"', file, ...bwrap, "--args", "9", "--"];
}

async function failureOf([file = "", ...args]: readonly string[]): Promise<string | undefined> {
  const child = start(file, [...args, "/bin/sh", "-c", ":"], { env: {}, cwd: "/" });
  const [message, { exitCode, error }] = await Promise.all([text(child.stderr), child.exited]);
  return exitCode === 0 ? undefined : message.trim() || error?.message || "it failed";
}

export async function openBubblewrap(folder: string, network: boolean): Promise<Backend> {
  const bwrap = findBubblewrap();
  if (!bwrap) throw new SatyrnError("bubblewrap is not installed");
  // In a user namespace, root could not write a project that belongs to someone else.
  const asRoot = process.getuid?.() === 0 && statSync(folder).uid !== 0;
  const kinds = ["pid", "ipc", ...(network ? [] : ["net"]), ...(asRoot ? [] : ["user"])];
  const namespaces = kinds.map((kind) => `--unshare-${kind}`);
  const powers = ["--cap-drop", "ALL", ...(asRoot ? ["--cap-add", "CAP_DAC_OVERRIDE"] : ["--unshare-user"])];
  const confined = [bwrap, "--die-with-parent", "--new-session", ...powers, "--ro-bind", "/", "/", "--dev", "/dev"];
  const alone = [...confined, ...namespaces, "--proc", "/proc", "--remount-ro", "/proc"];

  const root = repositoryRoot(folder);
  const nsenter = findProgram("nsenter");
  let keeper = nsenter ? await startKeeper(bwrap, namespaces) : undefined;
  const entry = () => {
    if (!nsenter || !keeper) return alone;
    const joined = [...kinds, "mount"].map((kind) => `--${kind}`);
    return [nsenter, "--target", String(keeper.pid), ...joined, "--preserve-credentials", ...confined];
  };
  // Where namespaces cannot be joined, each command gets its own.
  if (keeper && (await failureOf(entry()))) {
    await keeper.end();
    keeper = undefined;
  }
  const failure = keeper ? undefined : await failureOf(alone);
  if (failure) throw new SatyrnError(`bubblewrap cannot run here (${failure})`);

  return {
    async prefix(confinement) {
      if (keeper && !keeper.alive()) keeper = await startKeeper(bwrap, namespaces);
      const variables = Object.entries({ ...confinement.env, TMPDIR: "/tmp" }).flatMap((pair) => ["--setenv", ...pair]);
      const hidden = confinement.layout.flatMap(([path, access]) =>
        access === "hidden" && isInside(root, path) ? path : [],
      );
      const index = await quietIndex(root, hidden, confinement.scratch);
      const quiet = index ? ["--ro-bind", index.copy, index.real] : [];
      const options = [...mounts(confinement), ...quiet, ...variables, "--chdir", confinement.cwd];
      return withOptions(entry(), options, confinement.scratch);
    },
    busy() {
      try {
        // The keeper is the first two.
        return !!keeper && readdirSync(`/proc/${keeper.pid}/root/proc`).filter((name) => /^\d/.test(name)).length > 2;
      } catch {
        return keeper?.alive() ?? false;
      }
    },
    close: async () => keeper?.end(),
  };
}
