// What the server holds between runs. Nothing here is counted in an agent's time.
import { SatyrnError } from "../base/errors.ts";
import { isAtLeast } from "../base/version.ts";
import { Endpoint } from "../model/endpoint.ts";
import type { ModelInfo } from "../model/types.ts";
import { sharedLength } from "./meter/count.ts";
import type { Exchange, Meter } from "./meter/proxy.ts";
import { readReply } from "./meter/reply.ts";
import { asWarmUp, promptText } from "./meter/request.ts";
import { unloadModel } from "./unload.ts";

/** From this version on, Ollama keeps displaced prompts in memory, and only an unload makes it forget them. */
const REMEMBERS_FROM = "0.30.0";
/** A prompt is counted again only if the server holds all but this many of its characters. */
const RECOUNT_SLACK = 600;

export interface Cache {
  /** Leaves nothing of earlier runs on the server, and has it read `fixedPrompt`, if given. Returns that exchange. */
  reset(fixedPrompt: Exchange | undefined, signal: AbortSignal): Promise<Exchange | undefined>;
  /** Call it after a run. Gives the exact prompt sizes of the replies that were cut short. */
  settle(exchanges: readonly Exchange[], signal: AbortSignal): Promise<Map<Exchange, number>>;
}

export async function openCache(model: ModelInfo, proxy: Meter): Promise<Cache> {
  const isOllama = model.provider === "ollama";
  const about = isOllama ? await new Endpoint("ollama", model.url).ask<{ version?: string }>("api/version") : undefined;
  const remembers = isAtLeast(about?.version ?? "0", REMEMBERS_FROM);
  const read = ({ api, path, request }: Exchange, signal: AbortSignal) =>
    proxy.ask(api, path, asWarmUp(api, request), signal);

  return {
    async reset(fixedPrompt, signal) {
      // A server with one cached prompt drops all that follows the point where the warm-up departs from it.
      if (remembers || !fixedPrompt) await unloadModel(model);
      const warmUp = fixedPrompt && (await read(fixedPrompt, signal));
      if (!warmUp || warmUp.status === 200) return warmUp;
      throw new SatyrnError(
        `The server refused an agent's prompt with status ${warmUp.status}: ${warmUp.reply.slice(0, 300)}`,
        "Check that this agent works with this model: satyrn check --agent NAME",
      );
    },

    async settle(exchanges, signal) {
      const sizes = new Map<Exchange, number>();
      const last = exchanges.at(-1);
      if (!last || !isOllama) return sizes;
      // Ollama goes on reading a prompt after a hang-up, and the next run would wait for it.
      if (last.firstMs === undefined) return unloadModel(model).then(() => sizes);
      let held = promptText(last.request);
      for (const exchange of exchanges.toReversed()) {
        if (!exchange.hungUp || readReply(exchange.reply).read !== undefined) continue;
        const prompt = promptText(exchange.request);
        if (prompt.length - sharedLength(prompt, held) > RECOUNT_SLACK) continue;
        const size = readReply((await read(exchange, signal)).reply).read;
        if (size !== undefined) sizes.set(exchange, size);
        held = prompt;
      }
      return sizes;
    },
  };
}
