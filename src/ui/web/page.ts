// The frame of every page, and the pieces that they share. `html` escapes all that is put into it.
import { basename } from "node:path";
import { html, raw } from "hono/html";
import { readText } from "../../base/files.ts";
import { printable } from "../../base/text.ts";
import type { BoardStore } from "../../board/store.ts";
import { configPath } from "../../config/paths.ts";
import type { RunStore } from "../../runs/store.ts";

export type Html = ReturnType<typeof html>;

export interface Sources {
  runs: RunStore;
  board: BoardStore;
  /** The project that the dashboard was started in. */
  here?: string;
  /** A project that is trusted for as long as the dashboard runs. */
  trusted?: string;
}

export interface View extends Sources {
  link(path: string, query?: Record<string, string>): string;
}

export interface Page {
  title: string;
  section?: keyof typeof SECTIONS;
  body: Html;
}

const SECTIONS = { Overview: "/", Board: "/board", Runs: "/runs", Bench: "/bench" };

const TONES: Record<string, string[]> = {
  good: ["passed", "applied", "finished", "approved"],
  live: ["running", "working", "verifying", "loaded"],
  wait: ["waiting", "interrupted", "high"],
  plain: [
    "queued",
    "discarded",
    "archived",
    "story",
    "stopped",
    "normal",
    "low",
    "default",
    "added",
    "edited",
    "moved",
    "run",
  ],
};

let loaded: { style: string; script: string } | undefined;

export function assets(): { style: string; script: string } {
  const read = (...path: string[]) => (readText(configPath(...path)) ?? "").replaceAll("\r\n", "\n");
  loaded ??= { style: read("bench.css") + read("dashboard", "style.css"), script: read("dashboard", "live.js") };
  return loaded;
}

export function layout({ title, section, body }: Page, { link }: View): Html {
  const tabs = Object.entries(SECTIONS).map(
    ([name, path]) => html`<a href="${link(path)}" aria-current="${name === section ? "page" : "false"}">${name}</a>`,
  );
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${printable(title)} · satyrn</title>
<link rel="icon" href="data:,">
<style>${raw(assets().style)}</style>
<a class="skip" href="#main">Skip to the content</a>
<header><strong>satyrn</strong><nav aria-label="Sections">${tabs}</nav><span id="pulse" role="status">live</span></header>
<main id="main" tabindex="-1">${body}</main>
<script>${raw(assets().script)}</script>
</html>`;
}

export const problemPage = (message: string): Page => ({
  title: "Not shown",
  body: html`<h1>Not shown</h1>${empty(message)}`,
});

/** Any word without a tone of its own names a failure. */
export const toneOf = (word: string) => Object.keys(TONES).find((tone) => TONES[tone]?.includes(word)) ?? "bad";

export const badge = (word: string, text = word) => html`<span class="badge ${toneOf(word)}">${text}</span>`;

export const empty = (text: string, command?: string) =>
  html`<p class="empty">${printable(text)} ${command && html`<code>${command}</code>`}</p>`;

/** It can be scrolled by keyboard. */
export const block = (text: string) => (text.trim() ? html`<pre tabindex="0">${printable(text).trimEnd()}</pre>` : "");

export function grid(heading: readonly string[], rows: readonly unknown[][]): Html {
  const lines = rows.map((cells) => html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`);
  return html`<div class="panel scroll"><table><thead><tr>${heading.map((name) => html`<th scope="col">${name}</th>`)}</tr></thead><tbody>${lines}</tbody></table></div>`;
}

export function facts(pairs: Record<string, unknown>): Html {
  const known = Object.entries(pairs).filter(([, value]) => value);
  return html`<dl>${known.map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`;
}

export function pills(label: string, items: readonly { name: string; href: string; current: boolean }[]): Html {
  return html`<nav class="pills" aria-label="${label}">${items.map(({ name, href, current }) => html`<a href="${href}" aria-current="${current}">${name}</a>`)}</nav>`;
}

export const nameOf = (project: string) => printable(basename(project));

/** Every project with a task or a run, and first the one that the dashboard was started in. */
export function projectsOf({ runs, board, here }: Sources): string[] {
  return [...new Set([...(here ? [here] : []), ...board.counts().keys(), ...runs.counts().keys()])];
}
