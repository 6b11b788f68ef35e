import { join } from "node:path";
import { writeAtomic, writeRecord } from "../base/files.ts";
import { printable } from "../base/text.ts";
import type { Exchange } from "./meter/proxy.ts";
import { readReply } from "./meter/reply.ts";
import { messagesOf, messageText } from "./meter/request.ts";
import type { RunResult } from "./score.ts";
import type { Trial } from "./trial.ts";

/** A request's messages that the one before it lacked, and its reply. */
function exchangeText(exchange: Exchange, at: number, all: readonly Exchange[]): string {
  const before = messagesOf(all[at - 1]?.request ?? {}).map((message) => JSON.stringify(message));
  const fresh = messagesOf(exchange.request).filter((message, index) => JSON.stringify(message) !== before[index]);
  const { text, written, pieces } = readReply(exchange.reply);
  const facts = `${written ?? pieces} tokens, ${(exchange.totalMs / 1000).toFixed(1)} s${exchange.hungUp ? ", hung up" : ""}`;
  return [
    `===== request ${at + 1}`,
    ...fresh.map((message) => `--- ${message.role ?? "tool"}\n${messageText(message)}`),
    `--- reply (${facts})\n${exchange.status === 200 ? text : exchange.reply}`,
  ].join("\n");
}

/** Keeps a run twice: raw as JSON, and as text to read. */
export function saveTranscript(folder: string, result: RunResult, { exchanges, outcomes }: Trial): void {
  const name = [result.task, result.agent, result.model, result.run].join("_").replace(/[^\p{L}\p{N}_.-]/gu, "-");
  writeRecord(join(folder, `${name}.json`), { result, tries: outcomes, exchanges });
  const verdicts = outcomes.map(({ passed, output, error }) =>
    [`===== ${passed ? "passed" : "failed"}`, error, output].filter(Boolean).join("\n"),
  );
  writeAtomic(
    join(folder, `${name}.txt`),
    printable(`${[...exchanges.map(exchangeText), ...verdicts].join("\n\n")}\n`),
  );
}
