import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync } from "node:fs";
import { constants } from "node:os";
import { dirname, join } from "node:path";
import { SatyrnError } from "../base/errors.ts";
import { type Child, findProgram } from "../base/process.ts";
import { maskKnownSecrets } from "../guard/secrets.ts";
import { Digest } from "./output.ts";

/** Output beyond this ends the command: `yes` would otherwise fill the disk. */
export const MOST_OUTPUT = 500e6;
/** Output up to this size reaches the disk only if it is asked for. */
const HELD = 256 * 1024;

const TAG = randomBytes(6).toString("hex");
const REPORT = new RegExp(`\0${TAG}(pid|exit)(\\d+);`, "g");
const PARTIAL_REPORT = /\0[0-9a-z]{0,24}$/;

/**
 * The command comes on standard input: an argument has a length limit, and `pkill -f` would match it. `cat` makes the
 * output a true pipe, which /dev/stderr needs. The shell reports its exit in the stream, after all that it printed,
 * so nothing waits for a background child that keeps the pipe open.
 */
const SCRIPT = `printf '\\000${TAG}pid%s;' $$
{ (eval "$(cat)" </dev/null); printf '\\000${TAG}exit%s;' $?; } 2>&1 | cat`;

export function findShell(): string {
  if (process.platform !== "win32") return findProgram("bash") ?? "/bin/sh";
  // The bash on Windows' own PATH starts WSL, which is another machine.
  const git = dirname(findProgram("git") ?? ".");
  const bash = ["..", "../.."].map((up) => join(git, up, "bin", "bash.exe")).find(existsSync);
  if (!bash) throw new SatyrnError("Commands need bash, and there is none.", "Install Git for Windows.");
  return bash;
}

let shell: string | undefined;

export function shellCommandLine(): string[] {
  shell ??= findShell();
  return [shell, "-c", SCRIPT];
}

/** One command in a shell started with `shellCommandLine`, and what it prints. */
export class Job {
  readonly digest = new Digest();
  /** The shell's process id, as other commands see it. */
  pid: number | undefined;
  /** The command has ended, though programs that it left in the background may go on. */
  readonly finished: Promise<number | undefined>;
  /** Nothing is left that could print. */
  readonly closed: Promise<void>;
  flooded = false;
  onOutput: ((text: string) => void) | undefined;
  private size = 0;
  private unsaved: string | undefined = "";

  constructor(
    readonly child: Child,
    command: string,
    readonly file: string,
  ) {
    child.stdin.end(command);
    child.stderr.setEncoding("utf8").on("data", (text: string) => this.take(text));
    const drained = [child.stdout, child.stderr].map((stream) => new Promise((done) => stream.on("close", done)));
    this.closed = Promise.all([child.exited, ...drained]).then(() => {});
    this.finished = new Promise((finish) => {
      this.listen(finish);
      void child.exited.then(async ({ exitCode, signal, error }) => {
        if (error) this.take(`${error.message}\n`);
        // Whoever killed the shell meant the whole command.
        if (exitCode !== 0) await this.end();
        await this.closed;
        finish(signal ? 128 + constants.signals[signal] : exitCode);
      });
    });
  }

  private listen(finish: (exitCode: number) => void): void {
    let held = "";
    this.child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      let text = held + chunk;
      held = "";
      if (text.includes("\0")) {
        text = text.replace(REPORT, (_, kind, value) => {
          if (kind === "pid") this.pid = Number(value);
          else finish(Number(value));
          return "";
        });
        held = PARTIAL_REPORT.exec(text.slice(-25))?.[0] ?? "";
      }
      this.take(text.slice(0, text.length - held.length));
    });
  }

  private take(printed: string): void {
    if (!printed || this.flooded) return;
    const text = maskKnownSecrets(printed);
    this.digest.add(text);
    this.onOutput?.(text);
    this.size += text.length;
    if (this.unsaved === undefined) this.append(text);
    else this.unsaved += text;
    if (this.size > HELD) this.save();
    if (this.size > MOST_OUTPUT) {
      this.flooded = true;
      void this.end();
    }
  }

  private append(text: string): void {
    try {
      appendFileSync(this.file, text, { mode: 0o600 });
    } catch {
      // A full disk loses the copy, which is no reason to lose the command.
    }
  }

  /** Writes the output so far to `file`, and all that follows. */
  save(): void {
    if (this.unsaved === undefined) return;
    mkdirSync(dirname(this.file), { recursive: true });
    this.append(this.unsaved);
    this.unsaved = undefined;
  }

  async end(): Promise<void> {
    await this.child.end();
    // What is left in the pipes arrives at once; a program that could not be ended must not hold them for ever.
    const timer = setTimeout(() => [this.child.stdout, this.child.stderr].map((stream) => stream.destroy()), 500);
    await this.closed;
    clearTimeout(timer);
  }
}
