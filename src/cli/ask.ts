import { EXIT, SatyrnError } from "../base/errors.ts";
import { printable } from "../base/text.ts";

export function hasTerminal(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

async function ask(type: "confirm" | "password", message: string, initial?: boolean): Promise<unknown> {
  const { default: prompts } = await import("prompts");
  const { answer } = await prompts({
    type,
    name: "answer",
    message: printable(message),
    initial,
    stdout: process.stderr,
  });
  if (answer === undefined) throw new SatyrnError("Interrupted.", undefined, { exitCode: EXIT.interrupted });
  return answer;
}

/** Asks a yes-or-no question. Without a terminal the answer is no. */
export async function confirm(question: string, initial = true): Promise<boolean> {
  return hasTerminal() && (await ask("confirm", question, initial)) === true;
}

export async function askSecret(question: string): Promise<string> {
  return String(await ask("password", question));
}
