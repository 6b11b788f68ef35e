import { runInNewContext } from "node:vm";
import type { RunContext } from "../../agent/tool.ts";
import { SatyrnError } from "../../base/errors.ts";
import { formatBytes, printable } from "../../base/text.ts";
import type { WebSettings } from "../../config/schema/lookup.ts";
import type { Guard } from "../../guard/types.ts";
import { linesOf } from "../../workspace/read.ts";
import { parseUrl } from "./address.ts";
import { type Body, download, MOST_BYTES } from "./download.ts";
import { toMarkdown } from "./markdown.ts";

const MOST_REDIRECTS = 8;
/** A longer line is folded, so that all of it can be paged through. */
const FOLD = /.{1,1000}(?:\s|$)|.{1,1000}/gsu;
const CONVERSION_SECONDS = 10;

/** Tags nested by the thousand take the parser minutes, and only this kind of limit stops work that never yields. */
function converted(html: string, url: URL): string {
  try {
    return runInNewContext("work()", { work: () => toMarkdown(html, url) }, { timeout: CONVERSION_SECONDS * 1000 });
  } catch (cause) {
    throw new SatyrnError(`The HTML of ${url.href} is too tangled to read.`, undefined, { cause });
  }
}

function linesIn({ type, text, cut }: Body, url: URL): string[] {
  const isHtml = type ? type.includes("html") : /^\s*<(!doctype|html)/i.test(text);
  const lines = linesOf(printable(isHtml ? converted(text, url) : text)).flatMap((line) => line.match(FOLD) ?? "");
  if (lines.length === 0) lines.push("[The page has no text. It may need JavaScript.]");
  return cut ? [...lines, `[Only the first ${formatBytes(MOST_BYTES)} were fetched.]`] : lines;
}

/** The lines of the page at `first`. Each redirect is put to the guard and to the address rule as the first address was. */
export async function fetchPage(first: URL, settings: WebSettings, guard: Guard, { ruling, signal }: RunContext) {
  let url = first;
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const answer = await download(url, settings, signal);
    if (!("location" in answer)) return linesIn(answer, url);
    url = parseUrl(answer.location, url);
    const { verdict, reason } = await guard.judge("fetch", [{ kind: "network", url: url.href }]);
    if (verdict === "deny") throw new SatyrnError(`Refused: it redirects to ${url.href}, and ${reason}.`);
    // The person has just answered this very question about this host.
    const isAnswered = reason === ruling.reason && url.host === first.host;
    if (verdict === "ask" && !isAnswered) throw new SatyrnError(`It redirects to ${url.href}`, "Fetch that address.");
  }
  throw new SatyrnError(`${first.href} redirects more than ${MOST_REDIRECTS} times.`);
}
