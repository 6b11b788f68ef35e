/** The environment. Every other folder reads it from here. */
export const env: Readonly<NodeJS.ProcessEnv> = process.env;

const SECRET_NAME =
  /(^|[_-])(API_?KEYS?|KEY|PAT|AUTHORIZATION)([_-]|$)|(TOKEN|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIALS?)([_-]|$)/i;

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name) && !/^GIT_CONFIG_KEY_\d+$/.test(name);
}

/** The environment for a child process, without keys and passwords. */
export function childEnv(extra: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  return { ...Object.fromEntries(Object.entries(env).filter(([name]) => !isSecretName(name))), ...extra };
}
