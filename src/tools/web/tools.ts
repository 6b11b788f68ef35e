import type { Extension, Tool } from "../../agent/tool.ts";
import { SatyrnError } from "../../base/errors.ts";
import type { WebSettings } from "../../config/schema/lookup.ts";
import type { Guard } from "../../guard/types.ts";
import { page } from "../../workspace/read.ts";
import { specOf } from "../file-action.ts";
import { parseUrl } from "./address.ts";

const KEPT_PAGES = 8;
const FOOTER = 30;

/** As much as fits, from the line `offset` or from the first line after it that has `find`. */
function excerpt(lines: readonly string[], offset: number, find: string, budget: number): string {
  if (offset > lines.length) throw new SatyrnError(`The page has only ${lines.length} lines.`);
  const wanted = find.toLowerCase();
  const first = lines.findIndex((line, at) => at >= offset - 1 && line.toLowerCase().includes(wanted)) + 1;
  if (first === 0) return `[The page has no "${find}".]\n${excerpt(lines, offset, "", budget - FOOTER)}`;
  const { text, last } = page(lines.slice(first - 1), first, budget - FOOTER);
  if (first === 1 && last === lines.length) return text.trim() ? text : "[The page is blank.]";
  return `${text}\n[Lines ${first}-${last} of ${lines.length}.${last < lines.length ? ` Go on with offset ${last + 1}.` : ""}]`;
}

function fetchTool(settings: WebSettings, guard: Guard): Tool {
  const kept = new Map<string, string[]>();
  return {
    spec: {
      ...specOf("fetch", { url: "string", find: "string", offset: "integer" }, ["url"]),
      description: "Read a web page. find skips to some text in it.",
    },
    listed: true,
    prepare(args) {
      const url = parseUrl(String(args.url));
      const [offset, find] = [Math.max(1, Math.floor(Number(args.offset)) || 1), String(args.find ?? "")];
      // Reading on in a page reaches nobody, so it needs no second approval.
      const known = offset > 1 || find ? kept.get(url.href) : undefined;
      return {
        effects: known ? [] : [{ kind: "network", url: url.href }],
        summary: url.href,
        async run(context) {
          const lines = known ?? (await (await import("./fetch.ts")).fetchPage(url, settings, guard, context));
          kept.delete(url.href);
          kept.set(url.href, lines);
          for (const old of [...kept.keys()].slice(0, -KEPT_PAGES)) kept.delete(old);
          return { content: excerpt(lines, offset, find, context.budget) };
        },
      };
    },
  };
}

function searchTool(server: URL, seconds: number): Tool {
  const login = server.username ? decodeURIComponent(`${server.username}:${server.password}`) : undefined;
  const route = `${server.origin}${server.pathname.replace(/(\/search)?\/*$/, "")}/search${server.search}`;
  return {
    spec: { ...specOf("web_search", { query: "string" }, ["query"]), description: "Search the web." },
    listed: true,
    prepare(args) {
      const query = String(args.query).trim();
      if (!query) throw new SatyrnError("The query is empty.");
      const url = new URL(route);
      url.searchParams.set("q", query);
      url.searchParams.set("format", "json");
      return {
        effects: [{ kind: "network", url: url.href }],
        summary: query,
        async run({ signal, budget }) {
          const results = await (await import("./searxng.ts")).searchWeb(url, login, seconds, signal);
          const spaced = results.map((result) => `${result}\n`);
          return { content: page(spaced, 1, budget).text.trim() || "No results." };
        },
      };
    },
  };
}

export function webExtension(settings: WebSettings, guard: Guard): Extension {
  const search = settings.searxng ? [searchTool(new URL(settings.searxng), settings.timeout)] : [];
  return { tools: [fetchTool(settings, guard), ...search] };
}
