import { chmodSync, existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { findProgram } from "../../src/base/process.ts";
import { ENTRY, scratch } from "../support/cli.ts";
import { inTerminal } from "../support/terminal.ts";

const bin = scratch({ satyrn: `#!/bin/sh\nexec "${process.execPath}" "${ENTRY}" "$@"\n` });
chmodSync(join(bin, "satyrn"), 0o755);
const cwd = scratch({ "weights.gguf": "" });
const env = {
  SATYRN_HOME: scratch({ "models/manifests/registry.ollama.ai/library/mine/7b": "" }),
  HOME: scratch(),
  PATH: bin + delimiter + process.env.PATH,
  PS1: "> ",
};

/** What is typed, and the whole word that Tab makes of its end. */
const CASES = {
  "satyrn doc": "doctor",
  "satyrn models --r": "--ram",
  "satyrn use --context 8k qwen3.5:9": "qwen3.5:9b-q4_K_M",
  "satyrn rm ": "mine:7b",
  "satyrn code -m mi": "mine:7b",
  "satyrn code --dialect=n": "--dialect=native",
  "satyrn pull ./wei": "./weights.gguf",
};

for (const [shell, args, load] of [
  ["bash", ["--norc"], 'eval "$(satyrn completion bash)"'],
  ["zsh", ["-f"], "autoload compinit; compinit -uD; source <(satyrn completion zsh)"],
]) {
  test.skipIf(!findProgram(shell))(`Tab completes in ${shell}, and runs nothing that was typed`, async () => {
    const screen = inTerminal(findProgram(shell), args, { cwd, env });
    screen.send(`${load}; echo loaded $?`);
    await screen.sees("loaded 0");
    screen.type("satyrn use $(touch ran) x\t\x15");
    for (const [typed, word] of Object.entries(CASES)) {
      screen.type(`\x15${typed}\t`);
      await screen.sees(`> ${typed.replace(/\S*$/, word)}`);
    }
    screen.send("\x15exit");
    await screen.exited;
    expect(existsSync(join(cwd, "ran"))).toBe(false);
  });
}

for (const [shell, args] of Object.entries({
  fish: [
    "--no-config",
    "-c",
    'satyrn completion fish | source; for line in (string split ";" $LINES_TYPED); complete -C "$line" | cut -f1; end',
  ],
  pwsh: [
    "-NoProfile",
    "-Command",
    "satyrn completion powershell | Out-String | Invoke-Expression; $env:LINES_TYPED -split ';' | % { (TabExpansion2 $_ $_.Length).CompletionMatches.CompletionText }",
  ],
})) {
  test.skipIf(!findProgram(shell))(`${shell} offers the same words`, async () => {
    const LINES_TYPED = Object.keys(CASES).join(";");
    const { stdout } = await execa(shell, args, { env: { ...env, LINES_TYPED }, cwd, stdin: "ignore" });
    expect(stdout.split("\n")).toEqual(Object.values(CASES));
  });
}
