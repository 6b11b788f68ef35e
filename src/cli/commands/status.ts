import { formatBytes, printable } from "../../base/text.ts";
import { defaultModel } from "../../runtime/models/window.ts";
import { installedOllama } from "../../runtime/ollama.ts";
import { loadedModels, runningServer, serverLog } from "../../runtime/server.ts";
import type { LoadedModel } from "../../runtime/server-api.ts";
import { examples, print, printJson } from "../output.ts";
import type { Define } from "../program.ts";

function describeLoaded({ name, size, size_vram, context_length }: LoadedModel): string {
  const place = size_vram > 0 ? `${Math.floor((size_vram / size) * 100)}% on the GPU` : "on the CPU";
  return `${name}, ${formatBytes(size)} ${place}${context_length ? `, window ${context_length}` : ""}`;
}

async function status({ json }: { json?: boolean }): Promise<void> {
  const [ollama, model, server] = [installedOllama(), defaultModel(), await runningServer()];
  const loaded = server ? await loadedModels(server.url) : [];
  if (json) {
    return printJson({
      running: server !== undefined,
      url: server?.url ?? null,
      model: model?.name ?? null,
      context: model?.context ?? null,
      pid: server?.pid ?? null,
      version: server?.version ?? ollama?.version ?? null,
      source: ollama?.source ?? null,
      loaded: loaded.map((one) => ({
        name: one.name,
        bytes: one.size,
        gpuBytes: one.size_vram,
        context: one.context_length,
      })),
      log: serverLog(),
    });
  }
  const lines = [
    `Ollama  ${ollama ? `${ollama.version} (${ollama.source})` : "not installed; run: satyrn setup"}`,
    `Server  ${server ? `running at ${server.url}, process ${server.pid}` : "not running"}`,
    `Model   ${model ? `${model.name}, window ${model.context}` : "none chosen; run: satyrn setup"}`,
    ...(server ? [`Loaded  ${loaded.map(describeLoaded).join("; ") || "nothing"}`, `Log     ${serverLog()}`] : []),
  ];
  print(printable(lines.join("\n")));
}

export const define: Define = (command) =>
  command.option("--json", "print JSON").addHelpText("after", examples("satyrn status --json")).action(status);
