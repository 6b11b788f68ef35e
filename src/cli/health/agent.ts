import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { deleteConversation } from "../../agent/log.ts";
import type { ContextReport, Conversation } from "../../agent/types.ts";
import { readText } from "../../base/files.ts";
import { formatSeconds, plural } from "../../base/text.ts";
import type { Settings } from "../../config/settings.ts";
import type { Job } from "../../runtime/job.ts";
import { openSession } from "../session.ts";
import { type Check, check, fail, ok, type Verdict, warn } from "./check.ts";

const FILE = "probe.txt";
const REQUEST = `Create the file ${FILE} with the one word ready in it.`;
/** Less room than this holds hardly one source file and a reply. */
const CRAMPED_TOKENS = 4000;

function budgetOf({ window, used, parts }: ContextReport): Verdict {
  const spent = parts.filter((part) => part.tokens > 0).map((part) => `${part.name} ${part.tokens}`);
  const detail = `${window} tokens: ${[...spent, `free ${window - used}`].join(", ")}`;
  return window - used < CRAMPED_TOKENS
    ? warn(detail, "Give it more room: satyrn use MODEL --context 16k")
    : ok(detail);
}

/** The file on disk decides, not the model's word. */
async function toolCall(conversation: Conversation, signal: AbortSignal): Promise<Verdict> {
  const began = Date.now();
  const { error, repaired } = await conversation.send(REQUEST, signal);
  signal.throwIfAborted();
  if (error) return fail(error.message, error.hint ?? "Run it again with --debug.");
  const { name, dialect } = conversation.model;
  if (readText(join(conversation.folder, FILE)) === undefined) {
    const other = dialect === "native" ? "text" : "native";
    return fail(`${name} made no working call in the ${dialect} dialect`, `Try --dialect ${other}, or another model.`);
  }
  const mended = repaired > 0 ? `, after ${plural(repaired, "repair")}` : "";
  return ok(`${name} wrote a file in the ${dialect} dialect in ${formatSeconds((Date.now() - began) / 1000)}${mended}`);
}

/** Has the model make a real tool call in a scratch folder, and shows how its window is spent. */
export async function probe(settings: Settings, job: Job & { signal: AbortSignal }): Promise<Check[]> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "satyrn-probe-")));
  const { provider, base_url: baseUrl, model, context, dialect, effort } = settings;
  const flags = { provider, baseUrl, model, context, dialect, effort, mode: "auto" } as const;
  const checks: Check[] = [];
  const call = await check("tool call", async () => {
    const conversation = await openSession({ folder, flags, settings: { verify: undefined }, ...job });
    try {
      checks.push({ name: "window", ...budgetOf(conversation.context()) });
      return await toolCall(conversation, job.signal);
    } finally {
      await conversation.close();
      deleteConversation(conversation.id);
    }
  }).finally(() => rmSync(folder, { recursive: true, force: true }));
  return [...checks, call];
}
