import { expect, test } from "vitest";
import { isSecretName } from "../../src/config/env.ts";
import { addSecret, isSecretPath, maskSecrets, maskValues } from "../../src/guard/secrets.ts";

test("secret files are told from their examples and from code", () => {
  const secret = [
    ".env",
    "app/.env.local",
    "prod.env",
    "/a/.ssh/config",
    "id_ed25519",
    "tls/server.KEY",
    "/proc/1/environ",
  ];
  const plain = [
    ".env.example",
    ".env.local.sample",
    "env.py",
    "src/secrets.ts",
    "id_rsa.pub",
    "keys.md",
    ".env/bin/python",
  ];
  expect([...secret, ...plain].filter(isSecretPath)).toEqual(secret);
});

test("secret variables are told from ordinary ones", () => {
  const secret = ["OPENAI_API_KEY", "GH_TOKEN", "PGPASSWORD", "AWS_SECRET_ACCESS_KEY", "apiKey", "Authorization"];
  const plain = ["PATH", "KEYBOARD", "MAX_TOKENS", "TOKENIZERS_PARALLELISM", "GIT_CONFIG_KEY_0", "PWD"];
  expect([...secret, ...plain].filter(isSecretName)).toEqual(secret);
});

test("known keys and keys of a known shape are masked, and ordinary text is not", () => {
  addSecret("hunter2-hunter2");
  addSecret("postgres");
  const shaped = `sk-${"a1".repeat(16)}`;
  expect(maskSecrets(`hunter2-hunter2 ${shaped} https://me:longenough@host`)).toBe(
    "[secret] [secret] https://me:[secret]@host",
  );
  const code = 'postgres task-runner-with-a-long-name-2 npm_config_update_notifier_interval token = read("x")';
  expect(maskSecrets(code)).toBe(code);
});

test("settings are masked by name", () => {
  const server = {
    args: ["--token", "abc", "--port", "1"],
    env: { API_KEY: "abc", A: "b" },
    url: "https://abc@h/?api_key=abc&x=1",
  };
  expect(maskValues(server)).toEqual({
    args: ["--token", "[secret]", "--port", "1"],
    env: { API_KEY: "[secret]", A: "b" },
    url: "https://[secret]@h/?api_key=[secret]&x=1",
  });
});
