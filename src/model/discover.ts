import { ON_OR_OFF, type Served, THREE_LEVELS, type ThinkValues, thinkValues } from "./client.ts";
import type { Endpoint } from "./endpoint.ts";

/** A row of /v1/models. Each server that tells the window has its own name for it. */
interface Row {
  id: string;
  max_model_len?: number;
  context_length?: number;
  context_window?: number;
  max_input_tokens?: number;
  meta?: { n_ctx?: number; n_ctx_train?: number };
  status?: { value?: string };
  supported_parameters?: string[];
  capabilities?: { reasoning_effort?: string[] };
}

interface LlamaProps {
  default_generation_settings?: { n_ctx?: number };
  chat_template?: string;
  chat_template_caps?: { supports_tools?: boolean; supports_tool_calls?: boolean };
}

interface StudioModel {
  key: string;
  type?: string;
  max_context_length?: number;
  loaded_instances?: { config?: { context_length?: number } }[];
}

/** LM Studio before 0.4. */
interface OlderStudioModel {
  id: string;
  type?: string;
  state?: string;
  max_context_length?: number;
  loaded_context_length?: number;
}

function thinkOf({ id, capabilities, supported_parameters: parameters }: Row): ThinkValues | undefined {
  if (Array.isArray(capabilities?.reasoning_effort)) return thinkValues(capabilities.reasoning_effort);
  return parameters?.includes("reasoning_effort") || /^(o\d|gpt-[5-9])|gpt-oss/.test(id) ? THREE_LEVELS : undefined;
}

async function listed(endpoint: Endpoint, signal?: AbortSignal): Promise<Served[]> {
  const answer = await endpoint.ask<{ data?: Row[] }>("models", { signal });
  return (answer?.data ?? []).map((row) => ({
    name: row.id,
    window: row.max_model_len || row.meta?.n_ctx || row.context_length || row.context_window || row.max_input_tokens,
    trained: row.meta?.n_ctx_train,
    loaded: row.status?.value === "loaded" || undefined,
    tools: row.supported_parameters?.includes("tools"),
    think: thinkOf(row),
  }));
}

/** llama-server with one model answers to any name. As a router of several it must be told which, and loads that. */
async function llamaFacts(endpoint: Endpoint, name: string, signal?: AbortSignal): Promise<Partial<Served>> {
  const props = await endpoint.ask<LlamaProps>(`../props?model=${encodeURIComponent(name)}`, { signal });
  const window = props?.default_generation_settings?.n_ctx;
  if (!window) return {};
  const { chat_template: template = "", chat_template_caps: can } = props;
  const levels = template.includes("reasoning_effort") ? THREE_LEVELS : undefined;
  const think = template.includes("enable_thinking") ? { ...ON_OR_OFF, ...levels } : levels;
  return { window, loaded: true, tools: can?.supports_tools ?? can?.supports_tool_calls, think };
}

async function studioModels(endpoint: Endpoint, signal?: AbortSignal): Promise<Served[]> {
  const [current, older] = await Promise.all([
    endpoint.ask<{ models?: StudioModel[] }>("../api/v1/models", { signal }),
    endpoint.ask<{ data?: OlderStudioModel[] }>("../api/v0/models", { signal }),
  ]);
  const chats = ({ type }: { type?: string }) => !type?.startsWith("embedding");
  if (current?.models) {
    return current.models.filter(chats).map(({ key, max_context_length: trained, loaded_instances: running = [] }) => {
      return { name: key, trained, loaded: running.length > 0, window: running[0]?.config?.context_length };
    });
  }
  return (older?.data ?? []).filter(chats).map((model) => ({
    name: model.id,
    trained: model.max_context_length,
    loaded: model.state === "loaded",
    window: model.loaded_context_length,
  }));
}

/** The models of a server that speaks OpenAI's API, with what its own routes add. */
export async function discoverModels(endpoint: Endpoint, signal?: AbortSignal): Promise<Served[]> {
  const [rows, studio] = await Promise.all([
    listed(endpoint, signal),
    endpoint.provider === "lmstudio" ? studioModels(endpoint, signal) : [],
  ]);
  return studio.length > 0 ? studio : rows;
}

export async function discoverModel(endpoint: Endpoint, name: string, signal?: AbortSignal): Promise<Served> {
  const [models, llama] = await Promise.all([
    discoverModels(endpoint, signal),
    endpoint.provider === "llamacpp" ? llamaFacts(endpoint, name, signal) : {},
  ]);
  const served = models.find((model) => model.name === name);
  return { name, think: thinkOf({ id: name }), ...served, ...llama };
}
