import type { Layout } from "./layout.ts";

export interface Confinement {
  layout: Layout;
  cwd: string;
  /** The sandbox's own folder: `tmp` in it is the private temp folder, and `hidden` stands in for a secret file. */
  scratch: string;
  env: Record<string, string>;
}

/** One platform's way to enforce a layout. */
export interface Backend {
  /** The words that go before a command. */
  prefix(confinement: Confinement): Promise<string[]>;
  /** Whether a program from an earlier command still runs inside. */
  busy(): boolean;
  close(): Promise<void>;
}
