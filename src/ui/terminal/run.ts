import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { EXIT } from "../../base/errors.ts";
import { App } from "./app.ts";
import type { Host } from "./host.ts";
import { note, request } from "./view/blocks.ts";

/** How long a cancelled job gets to end its processes and write its last event. */
const WIND_DOWN_MS = 3000;
const PLAIN_KEYS = "\x1b[>4;0m";

/** Holds a conversation at this terminal, restores the terminal however that ends, and returns the exit code. */
export async function runTerminal(host: Host, folder: string, resume: string | undefined): Promise<number> {
  let end: (outcome: { code: number } | { error: unknown }) => void = () => {};
  const ended = new Promise<Parameters<typeof end>[0]>((resolve) => {
    end = resolve;
  });
  const app = new App(host, folder, (error) => end(error === undefined ? { code: EXIT.done } : { error }));
  const { display, session, jobs } = app;

  process.on("exit", () => {
    display.screen.stop();
    // pi-tui asks for extended keys 150 ms after its start, even when it has been stopped by then.
    display.screen.terminal.write(PLAIN_KEYS);
  });
  process.on("uncaughtException", (error) => end({ error }));
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(name, () => end({ code: 128 + constants.signals[name] }));
  }
  // A terminal that has gone away fails each read and write.
  const hangUp = () => end({ code: 128 + constants.signals.SIGHUP });
  process.stdout.removeAllListeners("error").on("error", hangUp);
  process.stdin.on("error", hangUp).on("end", hangUp);

  app.start(resume);
  const outcome = await ended;
  const stopped = jobs.cancel();
  if (session.current) await Promise.race([stopped, sleep(WIND_DOWN_MS)]);
  if (display.prompt.text) {
    display.say(note("Not sent:"));
    display.screen.append((width) => request(display.prompt.text)(width, true));
  }
  if (session.used) display.say(note(`To go on: satyrn code --resume ${session.conversation.id}`));
  // The release of the last key must not reach the shell.
  await display.screen.terminal.drainInput(300, 30);
  display.screen.stop();
  await session.current?.close();
  if ("error" in outcome) throw outcome.error;
  return outcome.code;
}
