import { SatyrnError } from "../../base/errors.ts";
import { formatBytes } from "../../base/text.ts";
import { findEntry, nameKey } from "../../config/catalog.ts";
import { ROOMY_WINDOW, type Sizing, sizeModel, windowsUpTo } from "../../machine/sizing.ts";
import type { Job } from "../job.ts";
import { ensureServer, loadedModels, serverLog } from "../server.ts";
import { failureOf } from "./create.ts";
import { sizingOptions, thisMachine } from "./here.ts";
import type { Manifest } from "./manifest.ts";
import { shortName } from "./names.ts";
import { shapeOf } from "./shape.ts";

/** Failures that a shorter window can cure. A runner that the system kills for its memory only breaks off. */
const SHORT_OF_MEMORY = /memory|alloc|killed|terminated|\bEOF\b|broke off|resource/i;

/** The size of an installed model at the window asked for, or at the best one. */
export async function planWindow(model: { name: string; manifest: Manifest }, asked: number | undefined, job: Job) {
  const [shape, machine] = await Promise.all([shapeOf(model), thisMachine()]);
  if (asked && asked > shape.maxContext) {
    job.progress?.note(`${shortName(model.name)} has a window of at most ${shape.maxContext} tokens; using that.`);
  }
  return sizeModel(shape, machine, sizingOptions(asked && Math.min(asked, shape.maxContext)));
}

export function tooBig(name: string, { memoryBytes, context }: Pick<Sizing, "memoryBytes" | "context">): SatyrnError {
  return new SatyrnError(
    `${shortName(name)} needs ${formatBytes(memoryBytes)} with a window of ${context} tokens, which this machine cannot spare.`,
    `Choose another from satyrn models, or a shorter --context. To insist: satyrn use ${shortName(name)} --context ${context} --force`,
  );
}

/** Loads with the very options that chats carry, since any difference would load the model again. */
async function load(name: string, context: number, job: Job) {
  const { url } = await ensureServer(job);
  const request = { model: name, messages: [], truncate: false, shift: false, options: { num_ctx: context } };
  const error = await failureOf(`${url}/api/chat`, request, job.signal);
  const loaded = error ? [] : (await loadedModels(url)).filter((model) => !findEntry(model.name)?.embedding);
  // Two names for the same weights share a runner, which is listed under the first.
  const found = loaded.find((model) => nameKey(model.name) === nameKey(name)) ?? loaded[0];
  return { url, error, context: found?.context_length, onGpu: found?.size ? found.size_vram / found.size : undefined };
}

/**
 * Loads a model and confirms its window and placement. When the load fails, or spills off a GPU that should have held
 * it, this steps down to a shorter window and says so. With `keepWindow` only a failure does that.
 */
export async function confirmLoaded(
  name: string,
  plan: Pick<Sizing, "context" | "gpuShare">,
  job: Job & { keepWindow?: boolean },
): Promise<{ url: string; context: number }> {
  const title = shortName(name);
  const say = (text: string) => job.progress?.note(text);
  const shorter = windowsUpTo(plan.context).find((window) => window < plan.context);
  const stepDown = (context: number, why: string) => {
    say(`${title} ${why} with a window of ${plan.context} tokens; stepping down to ${context}.`);
    return confirmLoaded(name, { ...plan, context }, job);
  };
  say(`Loading ${title} with a window of ${plan.context} tokens`);
  const { url, error, context = plan.context, onGpu = plan.gpuShare } = await load(name, plan.context, job);
  if (error && shorter && SHORT_OF_MEMORY.test(error)) return stepDown(shorter, `did not load (${error})`);
  if (error) {
    const hint = SHORT_OF_MEMORY.test(error) ? "Close other programs, or choose a smaller model" : "Run satyrn verify";
    throw new SatyrnError(`${title} did not load: ${error}`, `${hint}. The server's log is ${serverLog()}`);
  }
  if (plan.gpuShare === 1 && onGpu < 0.99) {
    const curable = onGpu > 0 && !job.keepWindow && shorter !== undefined && shorter >= ROOMY_WINDOW;
    if (curable) return stepDown(shorter, "spilled off the GPU");
    say(
      `Only ${Math.round(onGpu * 100)}% of ${title} is on the GPU, so it will be slower. Run satyrn doctor to see why.`,
    );
  }
  if (context < plan.context) say(`The server gave ${title} a window of ${context} tokens; using that.`);
  return { url, context: Math.min(context, plan.context) };
}
