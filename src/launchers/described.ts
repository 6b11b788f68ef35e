import { realpathSync } from "node:fs";
import { dirname } from "node:path";
import { SatyrnError } from "../base/errors.ts";
import { findProgram } from "../base/process.ts";
import type { DescribedAgent } from "../config/schema/agents.ts";
import { v1Url } from "./home.ts";
import type { Job, Launcher } from "./types.ts";

function placeholders(job: Job): Map<string, unknown> {
  return new Map(
    Object.entries({
      prompt: job.request?.prompt,
      folder: job.folder,
      home: job.home,
      model: job.model.name,
      url: v1Url(job),
      root: v1Url(job).replace(/\/v1\/?$/, ""),
      key: job.key,
      context: job.model.context,
      effort: job.effort,
      temperature: job.sampling.temperature,
      top_p: job.sampling.top_p,
    }),
  );
}

/** A launcher for an agent that the settings describe. */
export function describedLauncher(name: string, agent: DescribedAgent): Launcher {
  return {
    async command(job) {
      const values = placeholders(job);
      // One pass, so that braces in the request itself stay as they are.
      const fill = (word: string) =>
        word.replace(/\{(\w+)\}/g, (whole, key) => (values.has(key) ? String(values.get(key) ?? "") : whole));
      const [file = "", ...args] = agent.command.map(fill);
      const program = findProgram(file);
      if (!program) throw new SatyrnError(`${file} was not found.`, `Install it, or correct agents.${name}.command.`);
      return {
        argv: [program, ...args, ...job.extra, ...(job.request ? agent.unattended.map(fill) : [])],
        env: Object.fromEntries(Object.entries(agent.env).map(([key, value]) => [key, fill(value)])),
        readable: [dirname(realpathSync(program))],
      };
    },
    answer: (stdout) => ({ text: stdout.trim() }),
  };
}
