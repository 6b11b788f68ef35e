import { extname } from "node:path";
import type { Extension, Tool, ToolResult } from "../../agent/tool.ts";
import type { Person } from "../../agent/types.ts";
import { messageOf, SatyrnError } from "../../base/errors.ts";
import { isInside } from "../../base/files.ts";
import type { Progress } from "../../base/progress.ts";
import { clipped } from "../../base/text.ts";
import { type LanguageEntry, languageEntries } from "../../config/language-servers.ts";
import type { Settings } from "../../config/settings.ts";
import { rememberedRules } from "../../config/trust.ts";
import type { Guard } from "../../guard/types.ts";
import type { ToolCall } from "../../model/types.ts";
import type { ProjectFiles } from "../../workspace/files.ts";
import { installed } from "./installed.ts";
import type { LanguageServer } from "./server.ts";

const MOST_ERRORS = 5;
/** After so many crashes or hangs, a server is left alone. */
const MOST_FAILURES = 2;

export interface LanguageOptions {
  settings: Settings;
  files: ProjectFiles;
  guard: Guard;
  person?: Person;
  dialect: string;
  progress: Progress;
}

interface Slot {
  entry: LanguageEntry;
  /** Null when it is not installed. It is looked for when the first of its files comes up. */
  argv?: string[] | null;
  /** Whether it may start, once that has been decided. */
  isAllowed?: boolean;
  server?: LanguageServer;
  failures: number;
}

/** Language servers, each started when it is first needed. Until then nothing of them is loaded. */
export function openLanguageServers({ settings, files, guard, person, progress, dialect }: LanguageOptions): Extension {
  const slots: Slot[] = languageEntries(settings).map((entry) => ({ entry, failures: 0 }));
  /** The text of each file before changes that have not been checked. */
  const unchecked = new Map<string, string | undefined>();
  const effectOf = ({ entry }: Slot) => ({ kind: "opaque", name: entry.name }) as const;

  function slotFor(path: string): Slot | undefined {
    const fitting = slots.filter(({ entry }) => entry.extensions.includes(extname(path).toLowerCase()));
    for (const slot of fitting.filter(({ argv }) => argv === undefined)) {
      const { entry } = slot;
      slot.argv = installed(entry, files.folder) ?? null;
      if (!slot.argv && entry.isConfigured)
        progress.note(`The ${entry.name} language server is not installed: there is no ${entry.candidates[0]?.[0]}.`);
    }
    return fitting.find(({ argv, failures }) => argv && failures < MOST_FAILURES);
  }

  async function using<T>(slot: Slot, work: (server: LanguageServer) => Promise<T>): Promise<T> {
    const [{ LanguageServer }, { ServerLost }] = await Promise.all([import("./server.ts"), import("./client.ts")]);
    slot.server ??= new LanguageServer(slot.entry, slot.argv ?? [], files, guard, settings);
    try {
      return await work(slot.server);
    } catch (error) {
      if (!(error instanceof ServerLost)) throw error;
      slot.failures++;
      await slot.server.close();
      slot.server = undefined;
      throw new SatyrnError(`The ${slot.entry.name} language server failed: ${error.message}`);
    }
  }

  async function mayStart(slot: Slot, signal: AbortSignal): Promise<boolean> {
    const { name, isConfigured } = slot.entry;
    const { verdict, remember } = await guard.judge("lsp", [effectOf(slot)]);
    if (verdict !== "ask") return verdict === "allow";
    if (!person && isConfigured)
      progress.note(`Nobody is here to let the ${name} language server start. Add "lsp(${name})" to the allow rules.`);
    const reason = `the ${name} language server finds errors in each change, and may run code of the project's`;
    const summary = `Start ${slot.argv?.join(" ")}`;
    const approval = await person?.approve({ tool: "lsp", summary, reason, arguments: {}, remember }, signal);
    signal.throwIfAborted();
    if (approval?.answer === "always") guard.remember(remember);
    return approval !== undefined && approval.answer !== "no";
  }

  async function afterTool(call: ToolCall, { change, unfinished }: ToolResult, signal: AbortSignal) {
    const path = change && files.resolve(change.path);
    const slot = path && isInside(files.folder, path) ? slotFor(path) : undefined;
    // A rename across files is wrong until its last file has changed.
    if (!change || !path || !slot || call.name === "rename") return undefined;
    if (!unchecked.has(path)) unchecked.set(path, change.before);
    // One syntax error causes many others, which would bury it.
    if (unfinished) return undefined;
    const before = unchecked.get(path);
    unchecked.delete(path);
    try {
      slot.isAllowed ??= await mayStart(slot, signal);
      const errors = slot.isAllowed ? await using(slot, (server) => server.newErrors(path, before, signal)) : [];
      const lines = errors
        .slice(0, MOST_ERRORS)
        .map(({ range, message }) => `line ${range.start.line + 1}: ${clipped(message, 240)}`);
      if (errors.length > lines.length) lines.push(`and ${errors.length - lines.length} more`);
      return lines.length > 0 ? `New errors in ${change.path}:\n${lines.join("\n")}` : undefined;
    } catch (error) {
      // The change has landed, and the model must hear that whatever became of the check.
      if (!signal.aborted) progress.note(messageOf(error));
      return undefined;
    }
  }

  const text = { type: "string" };
  const rules = dialect === "native" ? [...settings.permissions.allow, ...rememberedRules(files.folder)] : [];
  const tool: Tool = {
    // A server that merely lies on the PATH costs no token. A small model that is told of a tool makes worse edits.
    listed: slots.some(({ entry }) => entry.isConfigured) || rules.some((rule) => /^\s*lsp\b/i.test(rule)),
    spec: {
      name: "lsp",
      description: "Find the definition, references or hover (type) of a symbol that a file uses.",
      parameters: {
        type: "object",
        properties: {
          action: { ...text, enum: ["definition", "references", "hover"] },
          path: text,
          symbol: text,
          line: { type: "integer" },
        },
        required: ["action", "path", "symbol"],
      },
    },
    prepare(args) {
      const [action, symbol, path] = [String(args.action), String(args.symbol), files.resolve(String(args.path))];
      const slot = slotFor(path);
      if (!slot || slot.isAllowed === false)
        throw new SatyrnError(`No language server serves ${files.relative(path)}.`, "Use search.");
      return {
        effects: [{ kind: "read", path }, ...(slot.isAllowed ? [] : [effectOf(slot)])],
        summary: `${action} of ${symbol} in ${files.relative(path)}`,
        async run(context) {
          slot.isAllowed = true;
          const { answer } = await import("./questions.ts");
          const question = { action, path, symbol, line: Number(args.line) || undefined };
          return { content: await using(slot, (server) => answer(question, { server, files, guard }, context)) };
        },
      };
    },
  };

  return {
    tools: [tool],
    afterTool,
    close: async () => void (await Promise.all(slots.map(({ server }) => server?.close()))),
  };
}
