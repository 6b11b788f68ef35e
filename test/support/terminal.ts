import { spawn } from "@lydell/node-pty";
import xterm from "@xterm/headless";
import { expect, onTestFinished, vi } from "vitest";
import { ENTRY, scratch } from "./cli.ts";
import { mockServer } from "./mock-server.ts";

export const KEYS = {
  enter: "\r",
  escape: "\x1b",
  tab: "\t",
  shiftTab: "\x1b[Z",
  up: "\x1b[A",
  down: "\x1b[B",
  ctrl: (letter) => String.fromCharCode(letter.charCodeAt(0) - 96),
  paste: (text) => `\x1b[200~${text}\x1b[201~`,
};

export const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 20 });

export function emulator(columns, rows) {
  const terminal = new xterm.Terminal({ cols: columns, rows, scrollback: 10_000, allowProposedApi: true });
  const lines = (from) => {
    const { active } = terminal.buffer;
    return Array.from({ length: active.length - from }, (_, at) => active.getLine(from + at).translateToString(true));
  };
  return {
    terminal,
    /** The scrollback and the window. */
    text: () => lines(0).join("\n").trimEnd(),
    window: () => lines(terminal.buffer.active.baseY).join("\n").trimEnd(),
  };
}

/** Runs a program in a real pseudo-terminal, behind a terminal emulator. It is ended with the test. */
export function inTerminal(file, args, { cwd, env = {}, columns = 100, rows = 30 }) {
  const { terminal, text, window } = emulator(columns, rows);
  const { NO_COLOR, CI, ...inherited } = process.env;
  const child = spawn(file, args, { name: "xterm-256color", cols: columns, rows, cwd, env: { ...inherited, ...env } });
  let raw = "";
  let running = true;
  child.onData((data) => {
    raw += data;
    terminal.write(data);
  });
  const exited = new Promise((resolve) =>
    child.onExit(({ exitCode }) => {
      running = false;
      terminal.write("", () => resolve(exitCode));
    }),
  );
  onTestFinished(async () => {
    if (running) child.kill("SIGTERM");
    await exited;
  });
  const sees = (wanted) => until(() => expect(text()).toMatch(wanted));
  return {
    terminal,
    text,
    window,
    exited,
    sees,
    raw: () => raw,
    type: (keys) => child.write(keys),
    send: (line) => child.write(`${line}\r`),
    kill: (signal) => child.kill(signal),
    /** Waits until a card takes answers, and presses keys. */
    async answer(keys) {
      await until(() => expect(window()).toContain("Press a letter"));
      child.write(keys);
    },
    resize(newColumns, newRows) {
      terminal.resize(newColumns, newRows);
      child.resize(newColumns, newRows);
    },
  };
}

/** Whether a request only has the model read ahead. */
export const isWarming = (request) =>
  (request.options?.num_predict ?? request.max_completion_tokens ?? request.max_tokens) <= 1;

/** A mock server whose script is not used up by reading ahead. `asked` holds the other requests. */
export async function scriptedServer(replies, options = {}) {
  const script = [replies].flat();
  const asked = [];
  const server = await mockServer((request) => {
    if (isWarming(request)) return options.warming ?? "";
    const reply = script[Math.min(asked.push(request), script.length) - 1];
    return typeof reply === "function" ? reply(request) : reply;
  }, options);
  onTestFinished(() => server.close());
  return { ...server, asked };
}

/** `satyrn code` in a terminal, against a mock server. `again` starts it anew with the same files and .runtime. */
export async function talk(replies, { files = {}, args = [], server: serverOptions, env, ...size } = {}) {
  const server = await scriptedServer(replies, serverOptions);
  const [home, cwd] = [scratch(), scratch(files)];
  const url = args.includes("--provider") ? `${server.url}/v1` : server.url;
  const again = (...more) =>
    inTerminal(process.execPath, [ENTRY, "code", "--base-url", url, "-m", "mock", ...args, ...more], {
      cwd,
      env: { SATYRN_HOME: home, ...env },
      ...size,
    });
  const app = again();
  await app.sees(/›|Trust/);
  return { app, again, server, home, cwd };
}

export const call = (name, given) => ({ calls: [{ name, arguments: given }] });
export const sentIn = (request) => request.messages.map((message) => message.content).join("\n");
export const count = (text, part) => text.split(part).length - 1;
