import type { DialectName, Effort, Provider } from "../config/choices.ts";

export interface ToolCall {
  id: string;
  name: string;
  arguments: Record<string, unknown>;
}

/** A call as the server delivered it: its name and arguments may be anything. */
export interface RawCall {
  id?: string;
  name: string;
  arguments: unknown;
}

export interface JsonSchema {
  type?: string | string[];
  description?: string;
  properties?: Record<string, JsonSchema>;
  required?: string[];
  items?: JsonSchema;
  [keyword: string]: unknown;
}

export interface ToolSpec {
  name: string;
  description: string;
  parameters: JsonSchema;
}

export type Message =
  | { role: "system" | "user"; content: string }
  | { role: "assistant"; content: string; thinking?: string; calls?: ToolCall[] }
  | { role: "tool"; callId: string; name: string; content: string };

export interface Usage {
  /** All prompt tokens, of which `cached` were reused. */
  read: number;
  cached: number;
  written: number;
}

export interface Timing {
  loadMs: number;
  readMs: number;
  writeMs: number;
}

export interface Delta {
  /** `call` marks progress on a tool call; its text is empty where the server holds the call back. */
  kind: "text" | "thinking" | "call";
  text: string;
}

export interface ChatRequest {
  messages: readonly Message[];
  tools?: readonly ToolSpec[];
  maxTokens: number;
  effort: Effort;
  stop?: readonly string[];
  /** Text that opens the reply, where `info.continues`. The reply's text does not repeat it. */
  opening?: string;
  /** Replaces the model's own temperature for this request. */
  temperature?: number;
  /** Asks for `Reply.odds`, where the server gives them. */
  odds?: boolean;
  signal?: AbortSignal;
  /** Return "stop" to hang up: the reply then ends with `stop: "halted"`. */
  onDelta?(delta: Delta): "stop" | undefined;
  /** The server is busy, and will be asked again after this many seconds. */
  onBusy?(seconds: number): void;
}

export interface Reply {
  text: string;
  thinking: string;
  calls: RawCall[];
  /**
   * `length`: out of tokens. `cut`: the stream broke off, or the runner died. `overflow`: the prompt does not fit the
   * window. `malformed`: the server could not parse the model's call. `halted`: `onDelta` hung up.
   */
  stop: "done" | "length" | "cut" | "overflow" | "malformed" | "halted";
  /** The server's words, for `cut`, `overflow` and `malformed`. */
  error?: string;
  /** What the model wrote last and the server's parser kept to itself, where the server reveals it. */
  withheld?: string;
  /** The likeliest first tokens, each with its chance. */
  odds?: [string, number][];
  usage: Usage;
  timing: Timing;
  /** The server gave no counts, so `usage` is an estimate and no measure of speed. */
  estimated?: boolean;
  /** The server said what it reused. Otherwise `usage.cached` is 0, whatever it did. */
  tellsCached?: boolean;
}

export interface ModelInfo {
  provider: Provider;
  url: string;
  /** The name that the server knows. */
  name: string;
  /** Chooses the prompt wording, such as "qwen" or "gpt-oss"; "default" when unknown. */
  family: string;
  context: number;
  dialect: DialectName;
  /** The thinking levels that it accepts, least first. Empty when it cannot think. */
  efforts: readonly Effort[];
  /** Whether the server continues a reply that was opened for it. */
  continues: boolean;
}

export interface Model {
  readonly info: ModelInfo;
  /** Rejects with the signal's reason when aborted, and with a SatyrnError when asking again cannot help. */
  chat(request: ChatRequest): Promise<Reply>;
  /** Whether the weights are in memory, where the server tells. */
  isLoaded(): Promise<boolean | undefined>;
  /** On someone else's server, unloads the model if this client was the one to load it. */
  release(): Promise<void>;
}

/** Which model to talk to. What is left out comes from the catalog, the server or the provider's defaults. */
export interface ModelChoice {
  provider: Provider;
  url?: string;
  name?: string;
  context?: number;
  dialect?: DialectName;
}
