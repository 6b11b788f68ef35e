import type { Mode } from "../config/choices.ts";

export const MODE_MEANINGS: Record<Mode, string> = {
  plan: "reads, and proposes a plan for you to approve",
  "read-only": "reads, and changes nothing",
  ask: "asks before every change",
  auto: "edits the project and runs commands in the sandbox",
  full: "does anything without asking",
};
