import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { isInside } from "../base/files.ts";
import { env, isSecretName } from "../config/env.ts";
import { realPath } from "./paths.ts";

export const SECRET_FOLDERS = [".ssh", ".gnupg", ".aws", ".azure", ".kube", ".password-store"];

const SECRET_FILES = [
  ...[".env", ".env.*", "*.env", ".envrc", ".dev.vars"],
  ...["id_rsa", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk"],
  ...["*.pem", "*.key", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx", "*.tfstate", "*.tfstate.backup"],
  ...[".netrc", "_netrc", ".pgpass", ".pypirc", ".htpasswd", ".git-credentials", ".vault-token"],
  ...["credentials.json", "credentials.toml", ".credentials.json", "client_secret*.json", "service-account*.json"],
  ...["secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml"],
];

/** Under the home folder, these hold credentials or what was typed, though their names do not say so. */
const HOME_SECRETS = [
  ...[
    ".npmrc",
    ".yarnrc.yml",
    ".docker/config.json",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".local/share/gem/credentials",
    ".m2/settings-security.xml",
    ".sbt/.credentials",
    ".ivy2/.credentials",
    ".cabal/config",
    ".gem/credentials",
  ],
  ...[".m2/settings.xml", ".gradle/gradle.properties", ".terraform.d", ".oci", ".s3cfg", ".boto", ".my.cnf"],
  ...[
    ".config/gh",
    ".config/gcloud",
    ".config/glab-cli",
    ".config/hub",
    ".config/op",
    ".config/rclone",
    ".config/sops",
  ],
  ...[
    ".config/git/credentials",
    ".config/github-copilot",
    ".cache/huggingface/token",
    ".huggingface",
    ".ollama/id_ed25519",
  ],
  ...[".claude", ".claude.json", ".codex", ".gemini", ".pi", ".local/share/opencode", ".aider.conf.yml"],
  ...[".local/share/keyrings", ".mozilla", ".thunderbird", ".config/google-chrome", ".config/chromium", ".Xauthority"],
  ...[".bash_history", ".zsh_history", ".python_history", ".psql_history", ".local/share/fish/fish_history"],
  ...[
    "Library/Keychains",
    "Library/Cookies",
    "Library/Application Support/Google",
    "Library/Application Support/Firefox",
  ],
];

const SYSTEM_SECRETS = ["/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssl/private"];

const SECRET_GLOBS = [...SECRET_FOLDERS, ...SECRET_FILES];

const SECRET_NAME = new RegExp(`^(${SECRET_GLOBS.join("|").replaceAll(".", "\\.").replaceAll("*", ".*")})$`, "i");
const HARMLESS = /(^|[._-])(example|sample|template|dist|defaults)(\.|$)|^(cacert|ca-bundle|fullchain)\.pem$/i;

export function isSecretFileName(name: string): boolean {
  return SECRET_NAME.test(name) && !HARMLESS.test(name);
}

let cached: { home: string; places: string[] } | undefined;

/** The secret files and folders that have a fixed place. */
export function secretPlaces(): string[] {
  const home = homedir();
  if (cached?.home !== home) {
    const homes = new Set([home, realPath(home)]);
    const places = [...homes].flatMap((folder) =>
      [...SECRET_FOLDERS, ...HOME_SECRETS].map((name) => join(folder, name)),
    );
    cached = { home, places: [...places, ...SYSTEM_SECRETS] };
  }
  return cached.places;
}

/** Judges by name alone: resolve links first. A relative path is taken to lie in a project. */
export function isSecretPath(path: string): boolean {
  const names = path.split(/[\\/]/);
  if (isSecretFileName(names.at(-1) ?? "") || names.some((name) => SECRET_FOLDERS.includes(name))) return true;
  if (!isAbsolute(path) || path !== resolve(path)) return false;
  return (
    /^\/proc\/.*\/(environ|mem)$/.test(path) ||
    secretPlaces().some((place) => path.startsWith(place) && isInside(place, path))
  );
}

export const MASK = "[secret]";

/** Keys that their shape gives away. */
const SHAPES = new RegExp(
  [
    /\b(?:sk|xai)-(?=[\w-]{0,200}\d)[\w-]{20,}/,
    /\b(?:gh[pousr]_|github_pat_|glpat-|hf_|npm_|[sr]k_live_|xox[abprs]-)(?=[\w-]{0,200}[A-Z\d])[\w-]{30,}/,
    /\bAKIA[A-Z\d]{16}\b|\bAIza[\w-]{35}/,
    /(?<=-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----\r?\n)(?:[-+ ]?[\w+/=]{16,}\r?\n)+/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

const known = new Set<string>();

/** Has `maskSecrets` hide this value. Short values, plain words and paths would hide ordinary text, and are left. */
export function addSecret(value: string): void {
  if (value.length >= 8 && !/^([a-z]{1,15}|\d+|[/~.].*)$/.test(value)) known.add(value);
}

for (const [name, value = ""] of Object.entries(env)) if (isSecretName(name)) addSecret(value);

/** Text without the keys that satyrn knows of. It does not guess, so source code passes through unchanged. */
export function maskKnownSecrets(text: string): string {
  let masked = text;
  for (const secret of known) masked = masked.replaceAll(secret, MASK);
  return masked;
}

/** Text without the keys that satyrn knows of, or that their shape gives away. */
export function maskSecrets(text: string): string {
  return maskKnownSecrets(text)
    .replace(SHAPES, (found) => (found.endsWith("\n") ? `${MASK}\n` : MASK))
    .replace(/(:\/\/[^\s:/@]{0,100}:)[^\s/@${}]{8,200}@/g, `$1${MASK}@`);
}

/** Settings, or any such data, without the values that a name or a shape marks as secret. */
export function maskValues(value: unknown, name = ""): unknown {
  if (Array.isArray(value)) {
    return value.map((item, at) => maskValues(item, /^--[\w-]+$/.test(value[at - 1]) ? value[at - 1] : name));
  }
  if (typeof value === "object" && value !== null) {
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, maskValues(inner, key)]));
  }
  if (typeof value !== "string") return value;
  if (isSecretName(name) || /^cookie$/i.test(name)) return MASK;
  return maskSecrets(value)
    .replace(/(:\/\/)[^\s/@]+@/g, `$1${MASK}@`)
    .replace(/([\w-]+)(=|: (?:Bearer )?)[^\s&"']+/g, (pair, key, sign) =>
      isSecretName(key) ? key + sign + MASK : pair,
    );
}
