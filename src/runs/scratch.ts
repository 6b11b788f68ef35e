import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export function removeFolder(folder: string): void {
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}

/** Lends `work` an empty folder outside every repository, so that no project's instructions or settings reach it. */
export async function withScratch<T>(purpose: string, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), `satyrn-${purpose}-`)));
  try {
    return await work(folder);
  } finally {
    removeFolder(folder);
  }
}
