import { UsageError } from "../base/errors.ts";
import { readRecord, writeRecord } from "../base/files.ts";
import { isLoopback } from "../base/http.ts";
import type { Provider } from "../config/choices.ts";
import { env } from "../config/env.ts";
import { runtimePath } from "../config/paths.ts";
import { PROVIDER_FACTS } from "./providers.ts";

/** Keys by provider, or by provider and origin for one particular server. */
type Keys = Record<string, string>;

const keysPath = () => runtimePath("keys.json");
const readKeys = (): Keys => readRecord<{ keys?: Keys }>(keysPath())?.keys ?? {};
const writeKeys = (keys: Keys) => writeRecord(keysPath(), { keys }, { mode: 0o600 });
const slot = (provider: Provider, url?: string) => (url ? `${provider} ${new URL(url).origin}` : provider);

function checked(key: string, source: string): string {
  if (/^[!-~]+$/.test(key.trim())) return key.trim();
  throw new UsageError(`${source} is empty, or holds a space or a character that no key has.`, "Copy the key again.");
}

export function storeKey(provider: Provider, key: string, url?: string): void {
  writeKeys({ ...readKeys(), [slot(provider, url)]: checked(key, "The key") });
}

/** Whether there was a key to remove. */
export function removeKey(provider: Provider, url?: string): boolean {
  const { [slot(provider, url)]: removed, ...others } = readKeys();
  if (removed) writeKeys(others);
  return Boolean(removed);
}

export function storedKeys(): string[] {
  return Object.values(readKeys());
}

/** Many servers speak OpenAI's API, so naming a provider is not enough to hand a stranger its key. */
export function sharesProviderKey(provider: Provider, url: string): boolean {
  const { service } = PROVIDER_FACTS[provider];
  const { origin } = new URL(url);
  const paired = env[`${provider.toUpperCase()}_BASE_URL`] ?? "";
  return (
    !service || origin === service || isLoopback(url) || (URL.canParse(paired) && new URL(paired).origin === origin)
  );
}

export function keyFor(provider: Provider, url: string): string | undefined {
  const keys = readKeys();
  const own = keys[slot(provider, url)];
  if (own || !sharesProviderKey(provider, url)) return own;
  const { keyVariable } = PROVIDER_FACTS[provider];
  const given = env[keyVariable];
  return given?.trim() ? checked(given, keyVariable) : keys[provider];
}
