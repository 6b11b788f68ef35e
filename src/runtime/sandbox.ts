import { messageOf } from "../base/errors.ts";
import { findProgram } from "../base/process.ts";
import type { Progress } from "../base/progress.ts";
import { bubblewrapFolder, findBubblewrap } from "../config/bubblewrap.ts";
import { condaClient, installFromConda } from "./conda.ts";

const INSTALLERS = {
  "apt-get": "apt-get install",
  dnf: "dnf install",
  pacman: "pacman -S",
  zypper: "zypper install",
  apk: "apk add",
};

/** What to do about a missing bubblewrap on this system. */
export function bubblewrapHint(): string {
  const installer = Object.entries(INSTALLERS).find(([program]) => findProgram(program))?.[1];
  return installer ? `Run: sudo ${installer} bubblewrap` : "Install your system's bubblewrap package.";
}

/** Installs bubblewrap where it is missing and conda can, and else says how. satyrn works without, so it never fails. */
export async function provisionSandbox(progress: Progress): Promise<void> {
  if (process.platform !== "linux" || findBubblewrap()) return;
  try {
    if (condaClient()) await installFromConda("bubblewrap>=0.8", bubblewrapFolder(), progress);
  } catch (error) {
    progress.note(messageOf(error));
  }
  if (!findBubblewrap())
    progress.note(`Without bubblewrap there is no sandbox, so commands will ask first.\n${bubblewrapHint()}`);
}
