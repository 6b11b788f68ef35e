import type { Provider } from "../config/choices.ts";

export interface ProviderFacts {
  title: string;
  /** The address when none is given. */
  url: string;
  keyVariable: string;
  /** The hosted service that issues this provider's keys, if there is one. */
  service?: string;
  /** The window to assume when neither the person nor the server names one. */
  window: number;
}

function hosted(title: string, service: string, keyVariable: string, window: number): ProviderFacts {
  return { title, url: `${service}/v1`, keyVariable, service, window };
}

export const PROVIDER_FACTS: Record<Provider, ProviderFacts> = {
  ollama: {
    title: "Ollama",
    url: "http://127.0.0.1:11434",
    keyVariable: "OLLAMA_API_KEY",
    service: "https://ollama.com",
    window: 16_384,
  },
  llamacpp: { title: "llama.cpp", url: "http://127.0.0.1:8080/v1", keyVariable: "LLAMA_API_KEY", window: 16_384 },
  lmstudio: { title: "LM Studio", url: "http://127.0.0.1:1234/v1", keyVariable: "LM_API_TOKEN", window: 4096 },
  openai: hosted("OpenAI", "https://api.openai.com", "OPENAI_API_KEY", 128_000),
  anthropic: hosted("Anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY", 200_000),
  xai: hosted("xAI", "https://api.x.ai", "XAI_API_KEY", 128_000),
};

/** Whether the model is a paid service's, which has nothing to load and charges for what it reads. */
export function isMetered({ provider, url }: { provider: Provider; url: string }): boolean {
  return provider === "anthropic" || provider === "xai" || new URL(url).origin === PROVIDER_FACTS[provider].service;
}
