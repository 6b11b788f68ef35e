import hljs from "highlight.js/lib/core";
import bash from "highlight.js/lib/languages/bash";
import c from "highlight.js/lib/languages/c";
import cpp from "highlight.js/lib/languages/cpp";
import csharp from "highlight.js/lib/languages/csharp";
import css from "highlight.js/lib/languages/css";
import diff from "highlight.js/lib/languages/diff";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import kotlin from "highlight.js/lib/languages/kotlin";
import php from "highlight.js/lib/languages/php";
import python from "highlight.js/lib/languages/python";
import ruby from "highlight.js/lib/languages/ruby";
import rust from "highlight.js/lib/languages/rust";
import sql from "highlight.js/lib/languages/sql";
import swift from "highlight.js/lib/languages/swift";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import kleur from "kleur";
import type { Paint } from "./text.ts";

const PROGRAMS = { bash, c, cpp, csharp, go, java, javascript, kotlin, php, python, ruby, rust, swift, typescript };
for (const [name, grammar] of Object.entries({ ...PROGRAMS, css, diff, ini, json, sql, xml, yaml })) {
  hljs.registerLanguage(name, grammar);
}

const SCOPES: [Paint, string[]][] = [
  [kleur.magenta, ["keyword", "selector-tag", "name"]],
  [kleur.green, ["string", "regexp", "addition"]],
  [kleur.yellow, ["number", "literal", "symbol", "variable"]],
  [kleur.blue, ["title", "section", "selector-class", "selector-id"]],
  [kleur.cyan, ["built_in", "type", "attr", "attribute", "meta"]],
  [kleur.red, ["deletion"]],
  [kleur.dim, ["comment"]],
];
const PAINTS = new Map(SCOPES.flatMap(([paint, scopes]) => scopes.map((scope) => [scope, paint] as const)));
const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'" };

/** The lines of `code`, each coloured on its own. */
export function highlight(code: string, language: string): string[] {
  if (!hljs.getLanguage(language)) return code.split("\n");
  const html = hljs.highlight(code, { language, ignoreIllegals: true }).value;
  const open: (Paint | undefined)[] = [];
  const painted = html.replace(/<span class="(?:hljs-)?([\w-]+)[^>]*>|<\/span>|[^<\n]+/g, (part, scope?: string) => {
    if (scope) open.push(PAINTS.get(scope));
    else if (part === "</span>") open.pop();
    else {
      const text = part.replace(/&[#\w]+;/g, (entity) => ENTITIES[entity] ?? entity);
      return open.findLast(Boolean)?.(text) ?? text;
    }
    return "";
  });
  return painted.split("\n");
}
