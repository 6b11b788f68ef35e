import { silent } from "../../base/progress.ts";
import { entriesOf } from "../../ui/acp/mcp.ts";
import { type AgentFlags, addAgentFlags } from "../flags.ts";
import { interruption } from "../interrupt.ts";
import { examples, note } from "../output.ts";
import type { Define } from "../program.ts";

export const define: Define = (command) => {
  addAgentFlags(command, ["agent", "json", "timeout"])
    .addHelpText("after", examples("satyrn acp", "satyrn acp --mode ask"))
    .action(async (flags: AgentFlags) => {
      const { serveEditor } = await import("../../ui/acp/server.ts");
      if (process.stdin.isTTY) note("Waiting for an editor on standard input. For a conversation, run `satyrn code`.");
      await serveEditor(async ({ folder, resume, person, mcpServers }) => {
        const { openSession } = await import("../session.ts");
        const editorServers = entriesOf(mcpServers, folder);
        return openSession({ folder, flags, resume, person, editorServers, progress: { ...silent, note } });
      }, interruption());
    });
};
