import { existsSync, mkdirSync, rmSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { SatyrnError } from "../base/errors.ts";
import { isInside } from "../base/files.ts";
import type { Progress } from "../base/progress.ts";
import { childEnv } from "../config/env.ts";
import type { Settings } from "../config/settings.ts";
import { openSandbox } from "../guard/sandbox.ts";
import { keyFor } from "../model/keys.ts";
import { conditionsFor } from "../model/traits.ts";
import type { ModelInfo } from "../model/types.ts";
import { installAgent } from "./install.ts";
import type { Answer, Job, Launcher, Request } from "./types.ts";
import { windowedName } from "./window.ts";

export interface LaunchOptions {
  folder: string;
  /** The agent's own settings folder. */
  home: string;
  /** `agent`, `mode`, `effort`, `verify` and `sandbox` count. */
  settings: Settings;
  model: ModelInfo;
  /** From `windowedName`, for a caller that keeps one over several launches. */
  servedAs?: string;
  variant?: string;
  request?: Request;
  extra?: readonly string[];
  progress: Progress;
  signal?: AbortSignal;
}

/** An agent that is installed, configured and ready to start. */
export interface Launch {
  argv: string[];
  env: NodeJS.ProcessEnv;
  input?: string;
  answer(stdout: string): Answer;
  /** Call it once the process has ended. */
  close(): Promise<void>;
}

function filesIn(prompt: string, folder: string): string[] {
  const paths = prompt.split(/[\s"'`,;:()@?!]+/).map((word) => resolve(folder, word.replace(/\.+$/, "")));
  const files = paths.filter((path) => isInside(folder, path) && existsSync(path) && statSync(path).isFile());
  return [...new Set(files)].map((path) => relative(folder, path));
}

function jobOf({ folder, home, settings, model, variant, request, extra = [] }: LaunchOptions, name = model.name): Job {
  const { mode, verify } = settings;
  return {
    folder,
    home,
    model: { ...model, name },
    ...conditionsFor(model, settings.effort),
    // These agents refuse to start without a key, even for a server that needs none.
    key: keyFor(model.provider, model.url) ?? "none",
    mode,
    readOnly: mode === "plan" || mode === "read-only" || (mode === "ask" && request !== undefined),
    variant,
    verify,
    request: request && { ...request, named: request.named ?? filesIn(request.prompt, folder) },
    extra,
  };
}

export async function prepareLaunch(launcher: Launcher, options: LaunchOptions): Promise<Launch> {
  const { folder, home, settings, progress, signal } = options;
  // The agent must reach the model, so the network stays open.
  const writable = [...settings.sandbox.writable, home];
  const sandbox = openSandbox({
    ...settings.sandbox,
    folder,
    writable,
    network: true,
    permissions: settings.permissions,
  });
  const confined = options.request !== undefined && settings.mode !== "full";
  if (confined && !(await sandbox.available())) {
    throw new SatyrnError(
      `${settings.agent} runs unattended only in the sandbox, and there is none: ${sandbox.whyNot}.`,
      "Run satyrn doctor, or pass --mode full to run it unconfined.",
    );
  }
  const installed = await installAgent(settings.agent, progress, { signal, launcher });
  mkdirSync(home, { recursive: true });
  const setsWindow = launcher.setsWindow && options.model.provider === "ollama";
  const windowed = options.servedAs || setsWindow ? undefined : await windowedName(options.model);
  const name = setsWindow ? undefined : (options.servedAs ?? windowed?.name);
  const job = jobOf(options, name);
  const command = await launcher.command(job, installed, progress).catch(async (error) => {
    await windowed?.close();
    throw error;
  });
  const confinement = { readOnly: job.readOnly, readable: [installed, ...(command.readable ?? [])], reserve: true };
  const litter = (job.request ? (launcher.litter ?? []) : []).map((name) => join(folder, name));
  const newLitter = litter.filter((path) => !existsSync(path));
  return {
    argv: confined ? await sandbox.wrap(command.argv, folder, confinement) : command.argv,
    env: childEnv({ PWD: folder, ...command.env }),
    input: command.input,
    answer: (stdout) => launcher.answer(stdout, job),
    async close() {
      await sandbox.close();
      await windowed?.close();
      for (const path of newLitter) rmSync(path, { recursive: true, force: true });
    },
  };
}
