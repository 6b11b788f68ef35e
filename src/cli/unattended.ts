import { fstatSync } from "node:fs";
import type { EndReason, ResultEvent } from "../agent/events.ts";
import { EXIT, messageOf, SatyrnError, UsageError } from "../base/errors.ts";
import { formatBytes, printable } from "../base/text.ts";
import { progressLine } from "../ui/plain/progress.ts";
import { closingReport } from "../ui/plain/report.ts";
import { capText } from "../workspace/output.ts";
import type { AgentFlags } from "./flags.ts";
import { interruption } from "./interrupt.ts";
import { note, print, printJson } from "./output.ts";
import { terminalProgress } from "./progress.ts";
import { openSession } from "./session.ts";
import { noteUntrusted } from "./untrusted.ts";

const MOST_PIPED_BYTES = 100_000_000;
/** A parent that leaves the pipe open and silent must not hang a request that has its own words. */
const SILENT_PIPE_MS = { socket: 100, pipe: 10_000 };
const CODES: Record<EndReason, number> = { ...EXIT, loop: EXIT.failed, limit: EXIT.failed, error: EXIT.failed };
const PRINTED = new Set(["user", "assistant", "tool_call", "tool_result", "notice", "result"]);

/** What was piped in, or nothing when standard input is a terminal or closed. */
export async function piped(isOptional: boolean, signal: AbortSignal): Promise<string> {
  const stats = fstatSync(0);
  if (!stats.isFIFO() && !stats.isFile() && !stats.isSocket()) return "";
  const { stdin } = process;
  const giveUp = () => {
    if (stats.isFIFO()) note("Nothing came on standard input; going on without it.");
    stdin.destroy();
  };
  const timer = isOptional ? setTimeout(giveUp, SILENT_PIPE_MS[stats.isFIFO() ? "pipe" : "socket"]) : undefined;
  const chunks: Buffer[] = [];
  let size = 0;
  signal.addEventListener("abort", () => stdin.destroy());
  stdin.on("data", (chunk: Buffer) => {
    clearTimeout(timer);
    chunks.push(chunk);
    size += chunk.length;
    if (size > MOST_PIPED_BYTES) stdin.destroy();
  });
  await new Promise((resolve) => stdin.once("end", resolve).once("close", resolve));
  clearTimeout(timer);
  if (size > MOST_PIPED_BYTES)
    throw new UsageError(
      `More than ${formatBytes(MOST_PIPED_BYTES)} was piped in.`,
      "Put it in a file, and name that.",
    );
  return new TextDecoder().decode(Buffer.concat(chunks)).replaceAll("\r\n", "\n").trim();
}

/** The result of a request that never reached the model. */
function unstarted(error: unknown, signal: AbortSignal): Omit<ResultEvent, "conversation"> {
  const reason = !signal.aborted ? "error" : signal.reason?.name === "TimeoutError" ? "timeout" : "interrupted";
  const hint = error instanceof SatyrnError ? error.hint : undefined;
  const [usage, timing] = [
    { read: 0, cached: 0, written: 0 },
    { loadMs: 0, readMs: 0, writeMs: 0 },
  ];
  return {
    type: "result",
    reason,
    text: "",
    turns: 0,
    usage,
    timing,
    repaired: 0,
    changed: [],
    checks: [],
    refused: [],
    error: { message: messageOf(error), hint },
  };
}

/** Runs one request with nobody there, and gives the exit code. */
export async function runUnattended(
  folder: string,
  prompt: string,
  flags: AgentFlags & { resume?: string },
): Promise<number> {
  const signal = interruption(flags.timeout);
  const input = await piped(prompt.trim() !== "", signal);
  if (!prompt.trim() && !input)
    throw new UsageError("The request is empty.", 'Give one: satyrn code -p "write fizzbuzz.py"');
  if (!flags.trust) noteUntrusted(folder);

  const conversation = await openSession({
    folder,
    flags,
    resume: flags.resume,
    progress: terminalProgress(),
    signal,
  }).catch((error) => {
    const result = unstarted(error, signal);
    if (flags.json) printJson(result);
    throw signal.aborted
      ? new SatyrnError("Stopped before the model was ready.", undefined, { exitCode: CODES[result.reason] })
      : error;
  });
  try {
    conversation.subscribe((event) => {
      if (flags.json && PRINTED.has(event.type)) printJson(event);
      const line = flags.json ? undefined : progressLine(event);
      if (line) note(line);
    });
    const shown = prompt.trim() ? capText(input, Math.floor(conversation.model.context / 2)) : input;
    if (shown !== input)
      note("The piped text is longer than half the window, so the model gets its start, its end and its errors.");
    const result = await conversation.send([shown, prompt].filter((part) => part.trim()).join("\n\n"), signal);
    if (!flags.json && result.text) print(printable(result.text));
    if (!flags.json) note(closingReport(result).join("\n"));
    if (result.error) throw new SatyrnError(result.error.message, result.error.hint);
    return CODES[result.reason];
  } finally {
    await conversation.close();
  }
}
