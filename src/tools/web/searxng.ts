import * as z from "zod";
import { SatyrnError } from "../../base/errors.ts";
import { fetch } from "../../base/http.ts";
import { printable } from "../../base/text.ts";
import { reaching, readBody } from "./download.ts";

const MOST_RESULTS = 5;

const answer = z.object({
  results: z.array(z.object({ url: z.string().nullish(), title: z.string().nullish(), content: z.string().nullish() })),
  unresponsive_engines: z.array(z.array(z.unknown())).default([]),
});

const oneLine = (text: string | null | undefined, most: number) =>
  printable(text ?? "")
    .replace(/\s+/g, " ")
    .trim()
    .slice(0, most);

function parsed(text: string) {
  try {
    return answer.parse(JSON.parse(text));
  } catch {
    throw new SatyrnError("The search server's answer is not SearXNG's JSON.", "The user should check web.searxng.");
  }
}

/** Asks the person's own SearXNG, which may well have a private address. Each result is a title, a link and a line. */
export function searchWeb(url: URL, login: string | undefined, seconds: number, interrupt: AbortSignal) {
  return reaching(url.host, seconds, interrupt, async (signal) => {
    const headers: Record<string, string> = login
      ? { authorization: `Basic ${Buffer.from(login).toString("base64")}` }
      : {};
    const response = await fetch(url, { headers, signal, redirect: "manual" });
    if (!response.ok) {
      await response.body?.cancel();
      const hint = response.status === 403 ? "add json to search.formats in its settings.yml" : "check web.searxng";
      throw new SatyrnError(`SearXNG answered HTTP ${response.status}.`, `The user should ${hint}.`);
    }
    const { results, unresponsive_engines: down } = parsed((await readBody(response)).text);
    if (results.length === 0 && down.length > 0) {
      throw new SatyrnError(`No results, and these engines failed: ${oneLine(down.join("; "), 200)}`);
    }
    return results
      .filter(({ url }) => url)
      .slice(0, MOST_RESULTS)
      .map(({ title, url, content }) =>
        `${oneLine(title, 120)}\n${oneLine(url, 500)}\n${oneLine(content, 240)}`.trim(),
      );
  });
}
