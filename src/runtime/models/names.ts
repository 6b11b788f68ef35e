import { UsageError } from "../../base/errors.ts";

export const LIBRARY_HOST = "registry.ollama.ai";

/** The four parts of an Ollama name, which are also the folders that hold its manifest. */
export interface ModelName {
  host: string;
  namespace: string;
  model: string;
  tag: string;
}

const PART = String.raw`\w[\w.-]*`;
const NAME = new RegExp(`^(?:(?:(${PART}(?::\\d+)?)/)?(${PART})/)?(${PART})(?::(${PART}))?$`);

export function parseName(text: string): ModelName {
  const plain = text
    .trim()
    .replace(/^https:\/\//, "")
    .replace(/^ollama\.com\//, "")
    .replace(/^huggingface\.co\//, "hf.co/");
  const [, host = LIBRARY_HOST, namespace = "library", model, tag = "latest"] = NAME.exec(plain) ?? [];
  if (!model) {
    throw new UsageError(
      `"${text}" is not a model's name.`,
      "Give a name such as qwen3:8b or hf.co/USER/REPOSITORY:QUANT, or the path of a .gguf file.",
    );
  }
  return { host, namespace, model, tag };
}

/** The name as the server lists it. */
export function formatName({ host, namespace, model, tag }: ModelName): string {
  if (host !== LIBRARY_HOST) return `${host}/${namespace}/${model}:${tag}`;
  return namespace === "library" ? `${model}:${tag}` : `${namespace}/${model}:${tag}`;
}

/** The name as people write it. */
export function shortName(name: string): string {
  return name.replace(/:latest$/, "");
}
