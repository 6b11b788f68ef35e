import { accessSync, constants, existsSync } from "node:fs";
import { formatBytes } from "../../base/text.ts";
import { findEntry } from "../../config/catalog.ts";
import { runtimePath } from "../../config/paths.ts";
import { pins } from "../../config/pins.ts";
import { loadSettings, type Settings, untrustedFiles } from "../../config/settings.ts";
import { detectMachine } from "../../machine/detect.ts";
import { freeDisk } from "../../runtime/disk.ts";
import { thisMachine } from "../../runtime/models/here.ts";
import { totalBytes } from "../../runtime/models/manifest.ts";
import { shortName } from "../../runtime/models/names.ts";
import { planWindow } from "../../runtime/models/placement.ts";
import { checkRunnable } from "../../runtime/models/pull.ts";
import { leftovers, requireComplete, storePath } from "../../runtime/models/store.ts";
import { defaultModel } from "../../runtime/models/window.ts";
import { installedOllama, recordedBuild } from "../../runtime/ollama.ts";
import { loadedModels, runningServer, serverLog } from "../../runtime/server.ts";
import { readServerRecord } from "../../runtime/server-process.ts";
import { gpuText } from "../machine-text.ts";
import { type Check, check, fail, ok, type Verdict, warn } from "./check.ts";

const LOW_DISK = 2e9;
const WORTH_FREEING = 1e6;

export function settingsState(folder: string): Verdict {
  loadSettings({ folder });
  const ignored = untrustedFiles(folder);
  if (ignored.length === 0) return ok("valid");
  return warn(`ignored until this project is trusted: ${ignored.join(", ")}`, "Read them, then run: satyrn trust");
}

export function diskState(): Verdict {
  const home = runtimePath();
  try {
    if (existsSync(home)) accessSync(home, constants.W_OK);
  } catch {
    return fail(`${home} cannot be written`, "Make it writable, or set SATYRN_HOME to a folder that is.");
  }
  const [free, unfinished] = [freeDisk(storePath()), totalBytes(leftovers())];
  const detail = `${formatBytes(free)} free for ${home}`;
  if (unfinished > WORTH_FREEING) {
    const fix = "Pull the model again to finish it, or run: satyrn rm --unfinished";
    return warn(`${detail}; unfinished downloads hold ${formatBytes(unfinished)}`, fix);
  }
  return free < LOW_DISK ? warn(detail, "Free some disk space; satyrn rm removes a model.") : ok(detail);
}

function ollamaState(): Verdict {
  const ollama = installedOllama();
  const pinned = pins().ollama.version;
  if (!ollama && recordedBuild()) return fail("its files are missing", "Run: satyrn verify --repair");
  if (!ollama) return fail("not installed", "Run: satyrn setup");
  if (ollama.source !== "official") {
    const detail = `${ollama.version} from conda-forge, which uses no GPU and cannot run the newest models`;
    return warn(detail, `To try the pinned ${pinned} again: satyrn setup --upgrade`);
  }
  return ollama.version === pinned
    ? ok(pinned)
    : warn(`${ollama.version}, but ${pinned} is pinned`, "Run: satyrn setup");
}

async function modelState(settings: Settings): Promise<Verdict> {
  const chosen = defaultModel(settings);
  if (!chosen) return fail("none is chosen", "Run: satyrn setup");
  const model = requireComplete(chosen.name);
  const entry = findEntry(model.name);
  if (entry) checkRunnable(entry, true);
  const { fit, context, memoryBytes } = await planWindow(model, chosen.context, {});
  const detail = `${shortName(model.name)} with a window of ${context} tokens, about ${formatBytes(memoryBytes)} of memory`;
  if (fit === "too-big") return fail(`${detail}: more than this machine can spare`, "Choose another: satyrn models");
  return fit === "tight" ? warn(`${detail}: a tight fit`, "Close other programs while it runs.") : ok(detail);
}

async function serverState(): Promise<Verdict> {
  const server = await runningServer();
  if (server) return ok(`running at ${server.url}`);
  if (!readServerRecord()) return ok("stopped; it starts when it is needed");
  return warn(`it has died or does not answer; its log is ${serverLog()}`, "Run: satyrn start");
}

/** The three things that a request to satyrn's own server needs. */
export function ownServerChecks(settings: Settings): Promise<Check>[] {
  return [check("ollama", ollamaState), check("model", () => modelState(settings)), check("server", serverState)];
}

const DRIVER_FIX = {
  nvidia: "Install NVIDIA's driver 550 or later",
  amd: "Install the Vulkan loader and Mesa's driver, and join the render group",
  intel: "Install the Vulkan loader and Mesa's driver, and join the render group",
  apple: "Use a Node built for Apple silicon, on macOS 14 or later",
  unknown: "Update the GPU's driver",
};

/** Compares the GPUs that the machine has with those that the server uses, and with where the model really is. */
export async function gpuState(): Promise<Verdict> {
  const [found, usable, server] = await Promise.all([detectMachine(), thisMachine(), runningServer()]);
  const detail = (usable.gpus.length > 0 ? usable : found).gpus.map(gpuText).join(", ");
  const worthUsing = found.gpus.find((gpu) => gpu.kind !== "integrated");
  if (worthUsing && usable.gpus.length === 0) {
    const restart = `${DRIVER_FIX[worthUsing.vendor]}, then run: satyrn stop; satyrn setup`;
    const fix = installedOllama()?.source === "official" ? restart : "Run: satyrn setup --upgrade";
    return warn(`Ollama does not use ${detail}`, fix);
  }
  if (!usable.gpus.some((gpu) => gpu.kind !== "integrated"))
    return ok(`${detail || "none found"}; models run on the CPU`);
  const [loaded] = server ? await loadedModels(server.url) : [];
  if (!loaded?.size) return ok(detail);
  const placed = `${detail}; it holds ${Math.round((100 * loaded.size_vram) / loaded.size)}% of ${shortName(loaded.name)}`;
  const fix = "For more speed, close programs that use the GPU, or choose a smaller model or --context.";
  return loaded.size_vram < 0.99 * loaded.size ? warn(placed, fix) : ok(placed);
}
