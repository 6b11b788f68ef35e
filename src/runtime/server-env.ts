import { env } from "../config/env.ts";
import { runtimePath } from "../config/paths.ts";
import { loadSettings } from "../config/settings.ts";
import { serverLimits } from "../machine/sizing.ts";
import { storePath } from "./models/store.ts";
import { defaultModel } from "./models/window.ts";

/** What a program needs in order to run at all. */
const BASICS =
  /^(PATH|PATHEXT|LANG|TZ|SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|PROGRAMFILES|PROGRAMDATA|LD_LIBRARY_PATH)$/i;

/** The person's network and GPU choices. Their OLLAMA_* and LLAMA_* variables are for their own Ollama. */
const CHOICES =
  /^((HTTPS?|NO)_PROXY|SSL_CERT_(FILE|DIR)|(CUDA|HIP|ROCR|GGML_VK)_VISIBLE_DEVICES|HSA_OVERRIDE_GFX_VERSION|VK_(ICD_FILENAMES|DRIVER_FILES))$/i;

const inherited = (names: RegExp) => Object.fromEntries(Object.entries(env).filter(([name]) => names.test(name)));

export const serverHome = () => runtimePath("server", "home");

/** The variables that decide how the server behaves. A server that started with others is out of date. */
export function serverOptions(): NodeJS.ProcessEnv {
  const { server, kv_cache } = loadSettings();
  return {
    // Go reads the system's folder of certificates as well as this file.
    SSL_CERT_FILE: env.NODE_EXTRA_CA_CERTS,
    ...inherited(CHOICES),
    // Clients of /v1 cannot ask for a window, so they get this one.
    OLLAMA_CONTEXT_LENGTH: defaultModel()?.context?.toString(),
    OLLAMA_KEEP_ALIVE: server.keep_alive,
    // One chat model, which `localModel` sees to, and the index's embedding model beside it.
    OLLAMA_MAX_LOADED_MODELS: "2",
    OLLAMA_NUM_PARALLEL: "1",
    // An 8-bit cache takes effect only with flash attention.
    ...(kv_cache !== "f16" && { OLLAMA_KV_CACHE_TYPE: kv_cache, OLLAMA_FLASH_ATTENTION: "1" }),
    // Ollama hands its environment to llama-server, whose prompt cache would otherwise grow to 8 GiB.
    ...serverLimits(),
    ...(server.draft !== "off" && { LLAMA_ARG_SPEC_TYPE: server.draft }),
    ...server.env,
  };
}

/** The whole environment of the server, or of the `ollama` client that talks to it. */
export function serverEnv(host: string): NodeJS.ProcessEnv {
  const home = serverHome();
  return {
    ...inherited(BASICS),
    ...serverOptions(),
    ...Object.fromEntries(["HOME", "USERPROFILE", "LOCALAPPDATA", "TMPDIR", "TEMP", "TMP"].map((name) => [name, home])),
    OLLAMA_HOST: host,
    OLLAMA_MODELS: storePath(),
    OLLAMA_NO_CLOUD: "1",
    // Pruning at start would delete half-finished downloads.
    OLLAMA_NOPRUNE: "1",
  };
}
