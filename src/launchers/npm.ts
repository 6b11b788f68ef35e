import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../base/files.ts";
import { configPath } from "../config/paths.ts";
import { installStep } from "./step.ts";
import type { Installer } from "./types.ts";

/** Installs exactly what the agent's lockfile names. No package's script runs, except `finish`. */
export function npmInstaller(agent: string, finish?: string): Installer {
  const source = (name: string) => configPath("agents", agent, name);
  return {
    pin: () => readText(source("package-lock.json")) ?? "",
    async install(folder, _progress, signal) {
      for (const name of ["package.json", "package-lock.json"]) cpSync(source(name), join(folder, name));
      const cache = join(folder, "cache");
      const quiet = ["--no-audit", "--no-fund", "--no-update-notifier", "--no-engine-strict", "--loglevel=error"];
      await installStep(
        ["npm", "ci", "--ignore-scripts", "--include=optional", "--cache", cache, ...quiet],
        folder,
        signal,
      );
      rmSync(cache, { recursive: true, force: true });
      if (finish) await installStep([process.execPath, join("node_modules", finish)], folder, signal);
    },
  };
}
