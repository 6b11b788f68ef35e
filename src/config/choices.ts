export const MODES = ["plan", "read-only", "ask", "auto", "full"] as const;
export const PROVIDERS = ["ollama", "llamacpp", "lmstudio", "openai", "anthropic", "xai"] as const;
export const EFFORTS = ["off", "low", "medium", "high", "max"] as const;
export const DIALECTS = ["native", "text"] as const;
/** The model's tools, apart from those of MCP servers. */
export const TOOLS = "bash read write edit search rename remove fetch web_search codebase_search lsp skill mcp".split(
  " ",
);

export type Mode = (typeof MODES)[number];
export type Provider = (typeof PROVIDERS)[number];
export type Effort = (typeof EFFORTS)[number];
export type DialectName = (typeof DIALECTS)[number];

/** A window as people type it: 8192, 8,192, 32k or 32 K. Undefined when it is none. */
export function parseTokens(text: string): number | undefined {
  const match = /^(\d+(?:[,_]\d{3})*)\s*(k)?$/i.exec(text.trim());
  return match?.[1] ? Number(match[1].replace(/[,_]/g, "")) * (match[2] ? 1024 : 1) : undefined;
}
