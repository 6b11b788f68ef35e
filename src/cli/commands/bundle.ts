import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { UsageError } from "../../base/errors.ts";
import { formatBytes, printable } from "../../base/text.ts";
import { PLATFORM, pins } from "../../config/pins.ts";
import { readContents } from "../../runtime/bundle/contents.ts";
import { writeBundle } from "../../runtime/bundle/write.ts";
import { requireComplete } from "../../runtime/models/store.ts";
import { defaultModel } from "../../runtime/models/window.ts";
import { choice } from "../flags.ts";
import { interruption } from "../interrupt.ts";
import { examples, print, printJson } from "../output.ts";
import type { Define } from "../program.ts";
import { terminalProgress } from "../progress.ts";

interface Flags {
  platform?: string;
  /** False after --no-model. */
  model?: string[] | false;
  json?: boolean;
}

/** Only an earlier bundle is overwritten. */
async function checkTarget(path: string): Promise<void> {
  if (!statSync(dirname(path), { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(`There is no folder ${dirname(path)}.`, "Create it, or name another file.");
  }
  if (!statSync(path, { throwIfNoEntry: false })) return;
  await readContents(path).catch(() => {
    throw new UsageError(`${path} exists, and is not a bundle.`, "Name another file.");
  });
}

async function bundle(file: string | undefined, { platform = PLATFORM, model, json }: Flags): Promise<void> {
  const path = resolve(file ?? `satyrn-${platform}.tar`);
  await checkTarget(path);
  const names = model === false ? [] : (model ?? [defaultModel()?.name ?? []].flat());
  const models = [...new Set(names.map((name) => requireComplete(name).name))];
  const { ollama } = await writeBundle(path, platform, models, {
    progress: terminalProgress(),
    signal: interruption(),
  });
  const bytes = statSync(path).size;
  if (json) return printJson({ path, bytes, platform, ollama: ollama.version, models });
  const held = [`Ollama ${ollama.version} for ${platform}`, ...models].join(", ");
  print(printable(`Wrote ${path} (${formatBytes(bytes)}): ${held}.\nInstall it with: satyrn setup --from FILE`));
}

export const define: Define = (command) =>
  command
    .argument("[file]", "the file to write (default: satyrn-PLATFORM.tar)")
    .addOption(choice("--platform <name>", "the machine that it is for", Object.keys(pins().ollama.files)))
    .option(
      "-m, --model <name>",
      "an installed model to pack; may be repeated (default: the default model)",
      (name, earlier: Flags["model"]) => [...(earlier || []), name],
    )
    .option("--no-model", "pack Ollama alone")
    .option("--json", "print JSON")
    .addHelpText("after", examples("satyrn bundle", "satyrn bundle usb/mac.tar --platform darwin-arm64 -m qwen3:8b"))
    .action(bundle);
