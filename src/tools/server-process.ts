import { resolve } from "node:path";
import { atMost } from "../base/abort.ts";
import { codeOf } from "../base/errors.ts";
import { type Child, start } from "../base/process.ts";
import { clipped } from "../base/text.ts";
import { childEnv } from "../config/env.ts";
import { expandHome } from "../guard/paths.ts";
import { maskSecrets } from "../guard/secrets.ts";

const GRACE_MS = 300;

/** A command as the settings give it: a name on the PATH, or a path from the home folder or from `cwd`. */
export function programAt(cwd: string, command: string): string {
  return /[\\/]/.test(command) ? resolve(cwd, expandHome(command)) : command;
}

/** A server that is spoken to on its standard input and output. Of satyrn's keys it gets only those in `env`. */
export class ServerProcess {
  readonly child: Child;
  /** Says how it ended, once all that it printed has been read. */
  readonly ended: Promise<string>;

  constructor([file = "", ...args]: readonly string[], cwd: string, env?: Record<string, string>) {
    // On Windows npm installs a server as a batch file, which only cmd can start.
    const viaCmd = process.platform === "win32" && !/\.exe$/i.test(file);
    const options = { cwd, env: childEnv(env), stdin: "pipe" as const };
    this.child = viaCmd ? start("cmd.exe", ["/d", "/c", file, ...args], options) : start(file, args, options);
    const { stdout, stderr, exited } = this.child;
    let complaints = "";
    stderr.setEncoding("utf8").on("data", (text) => {
      complaints = (complaints + text).slice(-4000);
    });
    const drained = Promise.all([stdout, stderr].map((stream) => new Promise((done) => stream.once("close", done))));
    this.ended = exited.then(async ({ exitCode, signal, error }) => {
      if (error) return codeOf(error) === "ENOENT" ? `${file} was not found` : error.message;
      await atMost(GRACE_MS, drained);
      const lines = maskSecrets(complaints).trim().split("\n");
      const said = clipped(lines.findLast((line) => /^\S*error\b/i.test(line)) ?? lines.at(-1) ?? "", 200);
      return `it ended with ${signal ?? `exit code ${exitCode}`}${said && `: ${said}`}`;
    });
  }

  /** Closes its input, which asks it to leave, and then ends whatever is left of it. */
  async stop(): Promise<void> {
    const { child } = this;
    child.stdin.end();
    await atMost(GRACE_MS, child.exited);
    await child.end();
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
  }
}
