import { randomBytes } from "node:crypto";
import { appendFileSync, closeSync, mkdirSync, openSync, readdirSync, readSync, rmSync, statSync } from "node:fs";
import { SatyrnError } from "../base/errors.ts";
import { checkFormat, readText } from "../base/files.ts";
import type { DialectName } from "../config/choices.ts";
import { runtimePath } from "../config/paths.ts";
import type { Message, ToolSpec } from "../model/types.ts";
import type { LoggedEvent } from "./events.ts";

const FORMAT = 1;
const TITLE_LENGTH = 100;
const HEADER_BYTES = 16_384;

/** What comes before the history in every request. */
export interface Prefix {
  dialect: DialectName;
  system: string;
  tools: ToolSpec[];
}

interface Header {
  type: "conversation";
  format: number;
  folder: string;
  title: string;
}

/** What it takes to send the same bytes again after a restart. */
export type StateEntry =
  | ({ type: "prefix" } & Prefix)
  | { type: "message"; message: Message }
  | { type: "compacted"; messages: Message[] }
  | { type: "seen"; files: Record<string, string> }
  /** The process that is appending. */
  | { type: "writer"; pid: number };

export type Entry = LoggedEvent | StateEntry;

const STATE = new Set(["prefix", "message", "compacted", "seen", "writer"]);

export const isEvent = (entry: Entry): entry is LoggedEvent => !STATE.has(entry.type);

const folder = () => runtimePath("conversations");
const pathOf = (id: string) => runtimePath("conversations", `${id}.jsonl`);

/** Where a conversation keeps the whole output of its commands. */
export const outputFolder = (id: string) => runtimePath("output", id);

/** A line that a crash tore is passed over. */
function parseLine<T>(line: string): T[] {
  try {
    const entry = JSON.parse(line);
    return typeof entry?.type === "string" ? [entry] : [];
  } catch {
    return [];
  }
}

function storedIds(): string[] {
  const names = statSync(folder(), { throwIfNoEntry: false }) ? readdirSync(folder()) : [];
  return names.filter((name) => name.endsWith(".jsonl")).map((name) => name.slice(0, -".jsonl".length));
}

function headerOf(id: string): Header | undefined {
  const buffer = Buffer.alloc(HEADER_BYTES);
  const file = openSync(pathOf(id), "r");
  const length = readSync(file, buffer);
  closeSync(file);
  return parseLine<Header>(new TextDecoder().decode(buffer.subarray(0, length)).split("\n", 1)[0] ?? "")[0];
}

export interface Listed {
  id: string;
  folder: string;
  title: string;
  /** An ISO time. */
  updated: string;
}

/** The conversations of one folder, or of all, newest first. */
export function listConversations(within?: string): Listed[] {
  return storedIds()
    .flatMap((id) => {
      const header = headerOf(id);
      if (header?.type !== "conversation" || (within && header.folder !== within)) return [];
      return { id, folder: header.folder, title: header.title, updated: statSync(pathOf(id)).mtime.toISOString() };
    })
    .sort((a, b) => b.updated.localeCompare(a.updated));
}

/** The one stored id that starts with `given`. */
function findConversation(given: string): string {
  const [id, ...others] = storedIds().filter((stored) => given && stored.startsWith(given));
  if (!id) throw new SatyrnError(`There is no conversation "${given}".`, "Run `satyrn history` to list them.");
  if (others.length > 0)
    throw new SatyrnError(`More than one conversation starts with "${given}".`, "Give more of the id.");
  return id;
}

/** The folder that a conversation was held in. */
export function folderOf(given: string): string | undefined {
  return headerOf(findConversation(given))?.folder;
}

export function readLog(given: string): { id: string; folder: string; entries: Entry[] } {
  const id = findConversation(given);
  const [header, ...entries] = (readText(pathOf(id)) ?? "")
    .split("\n")
    .flatMap((line) => parseLine<Header | Entry>(line));
  if (header?.type !== "conversation")
    throw new SatyrnError(`${pathOf(id)} is not a conversation.`, "Choose another one.");
  checkFormat(pathOf(id), header.format, FORMAT);
  return { id, folder: header.folder, entries: entries as Entry[] };
}

export function readEvents(id: string): LoggedEvent[] {
  return readLog(id).entries.filter(isEvent);
}

export function deleteConversation(given: string): void {
  const id = findConversation(given);
  rmSync(pathOf(id));
  rmSync(outputFolder(id), { recursive: true, force: true });
}

function isAlive(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Appends each step as it happens. A conversation in which nobody has said anything leaves no file. */
export class Log {
  readonly id: string;
  /** What was stored before. */
  readonly past: readonly Entry[];
  private readonly folder: string;
  private waiting: Entry[] | undefined;
  private isStored: boolean;

  /** Resuming a conversation that another process may still be writing goes on in a copy. */
  constructor(workingFolder: string, resumed?: ReturnType<typeof readLog>) {
    const writer = resumed?.entries.findLast((entry) => entry.type === "writer");
    const own = resumed && !(writer && isAlive(writer.pid)) ? resumed : undefined;
    this.id = own?.id ?? randomBytes(4).toString("hex");
    this.past = resumed?.entries ?? [];
    this.folder = workingFolder;
    this.isStored = own !== undefined;
    this.waiting = [...(own ? [] : this.past), { type: "writer", pid: process.pid }];
  }

  append(entry: Entry): void {
    if (!this.waiting) {
      this.write([entry]);
      return;
    }
    this.waiting.push(entry);
    if (entry.type !== "user") return;
    const first = this.waiting.find((waiting) => waiting.type === "user") ?? entry;
    const title = first.text.trim().replace(/\s+/g, " ").slice(0, TITLE_LENGTH);
    const header: Header = { type: "conversation", format: FORMAT, folder: this.folder, title };
    mkdirSync(folder(), { recursive: true, mode: 0o700 });
    // The new line parts a torn last line from what follows.
    this.write(this.isStored ? this.waiting : [header, ...this.waiting], this.isStored ? "\n" : "");
    this.waiting = undefined;
  }

  private write(entries: readonly (Entry | Header)[], before = ""): void {
    appendFileSync(pathOf(this.id), before + entries.map((entry) => `${JSON.stringify(entry)}\n`).join(""), {
      mode: 0o600,
    });
  }
}
