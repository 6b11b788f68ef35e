import { formatBytes, printable } from "../../base/text.ts";
import { findEntry } from "../../config/catalog.ts";
import { sizeModel } from "../../machine/sizing.ts";
import { sizingOptions, thisMachine } from "../../runtime/models/here.ts";
import { shortName } from "../../runtime/models/names.ts";
import { pullModel } from "../../runtime/models/pull.ts";
import { confirm } from "../ask.ts";
import { interruption } from "../interrupt.ts";
import { examples, note, print, printJson } from "../output.ts";
import type { Define } from "../program.ts";
import { terminalProgress } from "../progress.ts";

/** Only a warning, since the model may be meant for a bundle. */
async function warnIfTooBig(source: string): Promise<void> {
  const entry = findEntry(source);
  const size = entry && sizeModel(entry.shape, await thisMachine(), sizingOptions());
  if (size?.fit === "too-big")
    note(`${source} needs ${formatBytes(size.memoryBytes)}, more than this machine can spare.`);
}

export const define: Define = (command) => {
  command
    .argument("<model>", "a catalog name, an Ollama tag, hf.co/USER/REPOSITORY:QUANT, or a .gguf file or link")
    .option("--as <name>", "the name for a model that is pulled from a file")
    .option("--accept-digest <sha256>", "accept and record a tag that has changed upstream")
    .option("--json", "print JSON")
    .addHelpText("after", examples("satyrn pull qwen3.5:9b", "satyrn pull ./tuned.gguf --as tuned"))
    .action(async (source: string, flags: { as?: string; acceptDigest?: string; json?: boolean }) => {
      await warnIfTooBig(source);
      const { name, bytes, manifest } = await pullModel(source, {
        progress: terminalProgress(),
        signal: interruption(),
        as: flags.as,
        accept: flags.acceptDigest,
        confirm: (question) => confirm(question, false),
      });
      if (flags.json) printJson({ name, bytes, digest: manifest?.sha256 });
      else print(printable(`${shortName(name)} is installed (${formatBytes(bytes)}).`));
    });
};
