import {
  type AutocompleteItem,
  type AutocompleteProvider,
  type AutocompleteSuggestions,
  fuzzyFilter,
} from "@earendil-works/pi-tui";
import { oneLine } from "../view/text.ts";

export interface Completable {
  name: string;
  description: string;
  /** The words that may follow it. */
  choices?: readonly string[];
}

export interface CompletionSources {
  commands(): readonly Completable[];
  files(): Promise<string[]>;
}

const MENTION = /(?<=^|\s)@(?:"[^"]*|[^\s"]*)$/;
const COMMAND = /^\/([\w:-]*)(?: +(\S*))?$/;
const MOST_ITEMS = 50;
/** One listing serves a burst of typing; the next mention lists again, and sees new files. */
const LISTING_MS = 2000;

/** Completes `/commands` with their words, and `@files`. */
export class Completion implements AutocompleteProvider {
  private listing: { at: number; files: Promise<string[]> } | undefined;

  constructor(private readonly sources: CompletionSources) {}

  async getSuggestions(lines: string[], row: number, column: number): Promise<AutocompleteSuggestions | null> {
    const prefix = prefixAt(lines, row, column);
    if (prefix === undefined) return null;
    const items = prefix.startsWith("@") ? await this.files(prefix) : this.commands(prefix);
    return { prefix, items: items.slice(0, MOST_ITEMS) };
  }

  applyCompletion(lines: string[], row: number, column: number, item: AutocompleteItem, offeredFor: string) {
    const prefix = prefixAt(lines, row, column) ?? "";
    // Fast typing can outrun the list on the screen. An item that no longer fits what was typed is not applied.
    const fits =
      prefix === offeredFor || (prefix !== "" && fuzzyFilter([item], prefix, ({ value }) => value).length > 0);
    const line = lines[row] ?? "";
    const head = fits ? `${line.slice(0, column - prefix.length)}${item.value} ` : line.slice(0, column);
    return { lines: lines.with(row, head + line.slice(column)), cursorLine: row, cursorCol: head.length };
  }

  private commands(prefix: string): AutocompleteItem[] {
    const [, name = "", word] = COMMAND.exec(prefix) ?? [];
    const commands = this.sources.commands();
    if (word === undefined) {
      return commands
        .filter((command) => command.name.startsWith(name))
        .toSorted((a, b) => Number(b.name === name) - Number(a.name === name))
        .map((command) => ({
          value: `/${command.name}`,
          label: command.name,
          description: oneLine(command.description),
        }));
    }
    const choices = word ? (commands.find((command) => command.name === name)?.choices ?? []) : [];
    return choices.filter((choice) => choice.startsWith(word)).map((label) => ({ value: `/${name} ${label}`, label }));
  }

  private async files(prefix: string): Promise<AutocompleteItem[]> {
    if (!this.listing || performance.now() - this.listing.at > LISTING_MS || prefix === "@") {
      this.listing = { at: performance.now(), files: this.sources.files().catch(() => []) };
    }
    const files = await this.listing.files;
    const query = prefix.replace(/^@"?/, "");
    // A name that is typed in full needs no list, and Enter then sends the request.
    if (files.includes(query)) return [];
    return fuzzyFilter(files, query, (path) => path)
      .slice(0, MOST_ITEMS)
      .filter((path) => oneLine(path) === path)
      .map((path) => ({ value: path.includes(" ") ? `@"${path}"` : `@${path}`, label: path }));
  }
}

function prefixAt(lines: string[], row: number, column: number): string | undefined {
  const before = (lines[row] ?? "").slice(0, column);
  return lines.length === 1 && COMMAND.test(before) ? before : MENTION.exec(before)?.[0];
}
