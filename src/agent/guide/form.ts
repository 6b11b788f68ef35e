// How an action is spelt in each dialect, so that the guide can begin one for the model and tell when it has ended.
import type { DialectName } from "../../config/choices.ts";
import type { Reply } from "../../model/types.ts";
import { codeBlock, fenceFor, languageOf } from "../context/attach.ts";

export type Deed =
  | { name: "write"; arguments: { path: string; content: string } }
  | { name: "bash"; arguments: { command: string } }
  | { name: "rename"; arguments: { old: string; new: string; path?: string } }
  | { name: "remove"; arguments: { name: string; path: string } };

/** What the model is to fill in: the code for a file, which now holds `text`, or else a command. */
export type Blank = { path: string; text?: string } | "command";

export interface Frame {
  /** What comes before the code. */
  top: string;
  stop: string[];
  encode(code: string): string;
  /** The code in what follows `top`, and whether the model has closed it. */
  decode(said: string): { code: string; isClosed: boolean };
}

export interface Form {
  frame(blank: Blank): Frame;
  /** A whole action as the model would write it. */
  spell(deed: Deed): string;
  reply(deeds: readonly Deed[]): Pick<Reply, "text" | "calls">;
}

const blocks: Form = {
  frame(blank) {
    const plain = { encode: (code: string) => code, decode: (code: string) => ({ code, isClosed: false }) };
    if (blank === "command") return { top: "```sh\n", stop: ["```"], ...plain };
    const fence = fenceFor(blank.text ?? "");
    return { top: `${blank.path}\n${fence}${languageOf(blank.path)}\n`, stop: [`\n${fence}\n`], ...plain };
  },
  spell({ name, arguments: given }) {
    if (name === "write") return `${given.path}\n${codeBlock(given.content, languageOf(given.path))}`;
    if (name === "bash") return codeBlock(given.command, "sh");
    if (name === "remove") return `remove ${given.name} from ${given.path}`;
    return `rename ${given.old} to ${given.new}${given.path ? ` in ${given.path}` : ""}`;
  },
  reply: (deeds) => ({ text: deeds.map(blocks.spell).join("\n"), calls: [] }),
};

const quoted = (text: string) => JSON.stringify(text);

/** A quote ends the string only before the call's end or its next argument, since small models forget to escape one. */
const STRING_END = /^((?:[^\\]|\\.)*?)"\s*(?:\}\s*\}|,\s*"(?:background|timeout|path)"\s*:)/s;

/** The tags that the templates in config/templates teach. */
const calls: Form = {
  frame(blank) {
    const [name, given] =
      blank === "command" ? ["bash", '"command"'] : ["write", `"path": ${quoted(blank.path)}, "content"`];
    return {
      top: `<tool_call>\n{"name": "${name}", "arguments": {${given}: "`,
      stop: ["</tool_call>"],
      encode: (code) => quoted(code).slice(1, -1),
      decode(said) {
        const closed = STRING_END.exec(said)?.[1];
        const code = (closed ?? said).replace(/\\(?:u[\da-fA-F]{4}|["\\/nrt])|(\\$)/g, (sequence, dangling) =>
          dangling ? "" : JSON.parse(`"${sequence}"`),
        );
        return { code, isClosed: closed !== undefined };
      },
    };
  },
  spell: (deed) => `<tool_call>\n${JSON.stringify(deed)}\n</tool_call>`,
  reply: (deeds) => ({ text: "", calls: [...deeds] }),
};

export const FORMS: Record<DialectName, Form> = { text: blocks, native: calls };
