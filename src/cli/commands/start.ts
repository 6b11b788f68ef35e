import { printable } from "../../base/text.ts";
import { ensureCurrentServer } from "../../runtime/server.ts";
import { examples, print, printJson } from "../output.ts";
import type { Define } from "../program.ts";
import { terminalProgress } from "../progress.ts";
import { warmInBackground } from "../warm.ts";

export const define: Define = (command) =>
  command
    .option("--no-warm", "do not load the default model")
    .option("--json", "print JSON")
    .addHelpText("after", examples("satyrn start"))
    .action(async ({ warm, json }: { warm: boolean; json?: boolean }) => {
      const server = await ensureCurrentServer({ progress: terminalProgress() });
      const warming = warm ? warmInBackground() : undefined;
      if (json) return printJson({ running: true, ...server, warming: warming ?? null });
      print(printable(`Ollama ${server.version} is running at ${server.url}`));
      if (warming) print(printable(`Loading ${warming} in the background.`));
    });
