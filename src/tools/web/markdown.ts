import Turndown from "turndown";
import { fenced } from "../../base/text.ts";

const FURNITURE = /^(SCRIPT|STYLE|NOSCRIPT|TEMPLATE|SVG|IFRAME|NAV|FOOTER|BUTTON|SELECT|DIALOG)$/i;

const isFurniture = (node: Element) =>
  FURNITURE.test(node.nodeName) || /^(navigation|search|contentinfo)$/.test(node.getAttribute("role") ?? "");

function codeBlock(node: Element): string {
  const classes = [node.firstElementChild, node].map((part) => part?.getAttribute("class")).join(" ");
  return `\n\n${fenced(node.textContent ?? "", /\blang(?:uage)?-([\w+#-]+)/.exec(classes)?.[1])}\n\n`;
}

function row(cells: string, node: Element): string {
  const isFirst =
    !node.previousElementSibling && node.parentElement?.previousElementSibling?.firstElementChild?.nodeName !== "TR";
  return `\n|${cells}${isFirst ? `\n|${" --- |".repeat(node.children.length)}` : ""}`;
}

function link(text: string, node: Element, base: URL): string {
  const href = node.getAttribute("href") ?? "#";
  const target = href.startsWith("#") ? null : URL.parse(href, base.href);
  if (target && /^https?:$/.test(target.protocol) && text.trim()) return `[${text.trim()}](${target.href})`;
  // The mark that links a heading to itself.
  return /^[#¶§]$/.test(text) ? "" : text;
}

/** A page's main content as Markdown, without menus, scripts and pictures, and with links that stand alone. */
export function toMarkdown(html: string, url: URL): string {
  const turndown = new Turndown({ headingStyle: "atx", bulletListMarker: "-", hr: "---" });
  // A model reads it, and would copy `snake\_case` with its backslash.
  turndown.escape = (text) => text;
  const rule = (filter: Turndown.Filter, replacement: (content: string, node: Element) => string) =>
    turndown.addRule("", { filter, replacement });
  const mains: string[] = [];
  rule("a", (text, node) => link(text, node, url));
  rule("img", (_, node) => node.getAttribute("alt") ?? "");
  rule("pre", (_, node) => codeBlock(node));
  rule("title", (text) => `\n\n${text}\n\n`);
  rule(["td", "th"], (text) => ` ${text.trim().replace(/\s+/g, " ").replaceAll("|", "\\|")} |`);
  rule("tr", row);
  rule(["thead", "tbody", "tfoot"], (rows) => rows);
  rule(
    (node: Element) => node.nodeName === "MAIN" || node.getAttribute("role") === "main",
    (content) => {
      mains.push(content.trim());
      return `\n\n${content}\n\n`;
    },
  );
  rule(isFurniture, () => "");
  // An empty cell still holds its column.
  const whole = turndown.turndown(html.replace(/(<t[dh]\b[^<>]*>)\s*(?=<\/t[dh]>)/gi, "$1-"));
  return mains.toSorted((a, b) => b.length - a.length)[0] || whole;
}
