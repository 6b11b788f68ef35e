import { recover } from "../recovery/recover.ts";
import type { Message, Reply, ToolCall } from "../types.ts";
import type { Dialect, Reading, Situation } from "./dialect.ts";
import { type Block, splitFences } from "./fences.ts";

type Call = Omit<ToolCall, "id">;

const SHELLS = /^(sh|bash|zsh|shell|console|terminal|powershell|cmd)$/i;
const PATH = /^(?:[\p{L}\d_.~@$()[\]+-]*\/)*(?:[\p{L}\d_.@$()[\]+-]*\.[A-Za-z][\w-]*|[A-Z]\w*file|LICENSE)$/u;
const NAME = String.raw`[\`'"]?([\p{L}_$][\p{L}\d_$.]*?)(?:\(\))?[\`'"]?`;
const RENAME = new RegExp(
  String.raw`^rename ${NAME} (?:to|->) ${NAME}(?: in [\`'"]?(\S+?)[\`'"]?)?\.?$`.replaceAll("\\`", "`"),
  "u",
);
const REMOVE = new RegExp(String.raw`^remove ${NAME}(?: from [\`'"]?(\S+?)[\`'"]?)?\.?$`.replaceAll("\\`", "`"), "u");

/** The path on a line that holds nothing else but decoration, such as `**a.py**` or `File: a.py`. */
export function pathOn(line: string, { isFile }: Pick<Situation, "isFile">): string | undefined {
  const bare = line.replace(/[*`"']/g, "").replace(/^[\s#>-]*(\d+\. )?|[\s:]+$/g, "");
  const unlabelled = bare.replace(/^(?:\p{L}+ ?\p{L}*: +|edit )/iu, "");
  if (unlabelled.length > 300) return undefined;
  return isFile(unlabelled) || (PATH.test(unlabelled) && !/^\w+:\/\/|\(\)/.test(unlabelled)) ? unlabelled : undefined;
}

/** The file that a block is a change to, and the block without that name. */
function namedBlock({ before, info, content }: Block, situation: Situation) {
  const lines = before.trimEnd().split("\n");
  const above = pathOn(lines.at(-1) ?? "", situation);
  const [first = ""] = content.split("\n", 1);
  const inside = pathOn(first.replace(/^\s*(\/\/|#|--|<!--)\s*|\s*-->$/g, ""), situation);
  const onFence = pathOn(info.replace(/^[\w+#-]+[\s:]+(\w+=)?/, ""), situation);
  const rest = content.slice(first.length + 1);
  if (above) return { path: above, content: inside === above ? rest : content, prose: lines.slice(0, -1).join("\n") };
  if (onFence) return { path: onFence, content, prose: before };
  // A name inside the block also heads quotations, so it counts only where nothing is being explained.
  const isHeading = inside && rest.trim() && !SHELLS.test(info) && !before.trim();
  return isHeading && (first.trim() !== inside || situation.isFile(inside) || info)
    ? { path: inside, content: rest, prose: before }
    : undefined;
}

function commandIn({ info, content }: Block, { isProgram }: Situation): string | undefined {
  const lines = content.trim().split("\n");
  const typed = lines.filter((line) => line.startsWith("$ ")).map((line) => line.slice(2));
  const command = typed.length > 0 ? typed : lines;
  const runs = (line: string) =>
    /^(#|$|\.\/|(cd|export|source) )/.test(line) ||
    (isProgram(line.split(" ")[0] ?? "") && !/^\S+ =|[:{;]$/.test(line));
  const isCommand =
    SHELLS.test(info) || (info === "" && command.every(runs) && command.some((line) => /^[^#]/.test(line)));
  return isCommand && content.trim() ? command.join("\n") : undefined;
}

/** `rename a to b` and `remove a from file`, each alone on a line. */
export function directiveOn(line: string): Call | undefined {
  const [, old, name, within] = RENAME.exec(line.trim()) ?? [];
  if (old && name) return { name: "rename", arguments: { old, new: name, ...(within ? { path: within } : {}) } };
  const [, unwanted, path] = REMOVE.exec(line.trim()) ?? [];
  return unwanted ? { name: "remove", arguments: { name: unwanted, ...(path ? { path } : {}) } } : undefined;
}

function readBlocks(text: string, stop: Reply["stop"], situation: Situation) {
  const { blocks, after } = splitFences(text);
  const calls: Call[] = [];
  const prose: string[] = [];
  let correction: string | undefined;
  const addProse = (part: string) => {
    for (const line of part.split("\n")) {
      const directive = directiveOn(line);
      if (directive) calls.push(directive);
      else prose.push(line);
    }
  };
  for (const block of blocks) {
    const named = namedBlock(block, situation);
    const command = named ? undefined : commandIn(block, situation);
    addProse(named?.prose ?? block.before);
    if (!block.closed && (named || command)) {
      const advice =
        stop === "length" ? "Send less at a time: only what changes." : "Send it again, and close the fence.";
      correction = `Your last block was cut off, so it was not used. ${advice}`;
    } else if (named) calls.push({ name: "write", arguments: { path: named.path, content: named.content } });
    else if (command) calls.push({ name: "bash", arguments: { command } });
    else prose.push(`\`\`\`${block.info}\n${block.content}\`\`\``);
  }
  addProse(after);
  return { calls, correction, text: prose.join("\n").trim() };
}

/** Results go back as the user's words, joined so that the roles alternate, which some templates insist on. */
function render(messages: readonly Message[]): Message[] {
  const rendered: Message[] = [];
  for (const message of messages) {
    const last = rendered.at(-1);
    if (message.role === "assistant") rendered.push({ ...message, calls: undefined });
    else if (last?.role === "user") last.content += `\n\n${message.content}`;
    else rendered.push({ role: message.role === "system" ? "system" : "user", content: message.content });
  }
  return rendered;
}

/** No tool definitions: a block under a file's name is a change, a shell block is a command, and prose is the answer. */
export const text: Dialect = {
  sendsTools: false,
  render,
  read(reply, situation): Reading {
    // With no tools to find, recovery only parts the thinking from the answer.
    const { text: content, thinking } = /<\/?think/.test(reply.text) ? recover({ ...reply, calls: [] }, []) : reply;
    const inBlocks = readBlocks(content, reply.stop, situation);
    if (inBlocks.calls.length > 0 || inBlocks.correction) {
      const calls = inBlocks.calls.map((call, index) => ({ id: `block_${index}`, ...call }));
      return { ...inBlocks, calls, content, thinking, repaired: 0, inBlocks: true };
    }
    const recovered = recover(reply, situation.tools);
    return {
      ...recovered,
      content: content || recovered.calls.map(({ id, ...call }) => JSON.stringify(call)).join("\n"),
    };
  },
};
