import { once } from "node:events";
import { InvalidArgumentError } from "commander";
import { BoardStore } from "../../board/store.ts";
import { RunStore } from "../../runs/store.ts";
import { serveDashboard } from "../../ui/web/server.ts";
import { findSite } from "../background.ts";
import { interruption } from "../interrupt.ts";
import { examples, note, print, printJson } from "../output.ts";
import type { Define } from "../program.ts";

function portArgument(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError("Give a port from 0 to 65535.");
  return Number(text);
}

async function dashboard({ port = 0, json, trust }: { port?: number; json?: boolean; trust?: boolean }): Promise<void> {
  const signal = interruption();
  const here = findSite()?.project;
  const sources = {
    runs: await RunStore.open(),
    board: await BoardStore.open(),
    here,
    trusted: trust ? here : undefined,
  };
  const { url, close } = await serveDashboard(sources, port);
  if (json) printJson({ url });
  else print(url);
  note("Open that address on this machine. Ctrl+C stops the dashboard.");
  if (!signal.aborted) await once(signal, "abort");
  close();
}

export const define: Define = (command) => {
  command
    .option("--port <number>", "the port on 127.0.0.1 (default: a free one)", portArgument)
    .option("--trust", "let this project's own workflow count")
    .option("--json", "print JSON")
    .addHelpText("after", examples("satyrn dashboard", "satyrn dashboard --port 8787"))
    .action(dashboard);
};
