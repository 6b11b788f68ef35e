import {
  findServed,
  type Inquiry,
  ON_OR_OFF,
  type Served,
  THREE_LEVELS,
  type ThinkValues,
  thinkValues,
} from "./client.ts";
import type { Endpoint } from "./endpoint.ts";

/** A row of /v1/models. Each server that tells the window has its own name for it. */
interface Row {
  id: string;
  aliases?: string[];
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

function thinkOf({ id, capabilities, supported_parameters: parameters }: Row): ThinkValues | undefined {
  if (Array.isArray(capabilities?.reasoning_effort)) return thinkValues(capabilities.reasoning_effort);
  return parameters?.includes("reasoning_effort") || /^(o\d|gpt-[5-9])|gpt-oss/.test(id) ? THREE_LEVELS : undefined;
}

/** The models of a server that speaks OpenAI's API. */
export async function discoverModels(endpoint: Endpoint, signal?: AbortSignal): Promise<Served[]> {
  // Anthropic's list comes in pages of 20.
  const route = endpoint.provider === "anthropic" ? "models?limit=1000" : "models";
  const answer = await endpoint.ask<{ data?: Row[] }>(route, { signal });
  return (answer?.data ?? []).map((row) => ({
    name: row.id,
    aliases: row.aliases,
    window: row.max_model_len || row.meta?.n_ctx || row.context_length || row.context_window || row.max_input_tokens,
    trained: row.meta?.n_ctx_train,
    loaded: row.status?.value === "loaded" || undefined,
    tools: row.supported_parameters?.includes("tools"),
    think: thinkOf(row),
  }));
}

/** llama-server with one model answers to any name. As a router of several it must be told which, and loads that first. */
async function llamaFacts(endpoint: Endpoint, name: string, { brief, signal }: Inquiry): Promise<Partial<Served>> {
  const props = await endpoint.ask<LlamaProps>(`../props?model=${encodeURIComponent(name)}`, {
    signal,
    patient: !brief,
  });
  const window = props?.default_generation_settings?.n_ctx;
  if (!window) return {};
  const { chat_template: template = "", chat_template_caps: can } = props;
  const levels = template.includes("reasoning_effort") ? THREE_LEVELS : undefined;
  const think = template.includes("enable_thinking") ? { ...ON_OR_OFF, ...levels } : levels;
  return { window, loaded: true, tools: can?.supports_tools ?? can?.supports_tool_calls, think };
}

export async function discoverModel(endpoint: Endpoint, name: string, inquiry: Inquiry): Promise<Served> {
  const [models, llama] = await Promise.all([
    discoverModels(endpoint, inquiry.signal),
    endpoint.provider === "llamacpp" ? llamaFacts(endpoint, name, inquiry) : {},
  ]);
  return { name, think: thinkOf({ id: name }), ...findServed(models, name), ...llama };
}
