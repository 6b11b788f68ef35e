import { isAbsolute, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { type ContentBlock, RequestError } from "@agentclientprotocol/sdk";
import { isInside } from "../../base/files.ts";
import { fenced } from "../../base/text.ts";

/** A file's path as the person would type it; any other address as it is. */
function nameOf(uri: string, folder: string): string {
  const path = uri.startsWith("file:") ? fileURLToPath(uri) : uri;
  return isAbsolute(path) && isInside(folder, path) ? relative(folder, path) || "." : path;
}

function mentionOf(uri: string, folder: string): string {
  const name = nameOf(uri, folder);
  if (/^\w\w+:/.test(name)) return name;
  return /\s/.test(name) ? `@"${name}"` : `@${name}`;
}

/** An editor's prompt as one request. A linked or binary file becomes a mention; embedded text, which may be unsaved, follows it. */
export function requestOf(blocks: readonly ContentBlock[], folder: string): string {
  const words: string[] = [];
  const embedded: string[] = [];
  for (const block of blocks) {
    if (block.type === "text") words.push(block.text);
    else if (block.type === "resource_link") words.push(mentionOf(block.uri, folder));
    else if (block.type !== "resource")
      throw RequestError.invalidParams(undefined, "satyrn reads only text, and this prompt holds something else.");
    else if ("text" in block.resource) {
      const name = nameOf(block.resource.uri, folder);
      words.push(name);
      embedded.push(`From ${name}:\n${fenced(block.resource.text)}`);
    } else words.push(mentionOf(block.resource.uri, folder));
  }
  const sentence = words.reduce(
    (text, word) => (/\S$/.test(text) && /^\S/.test(word) ? `${text} ${word}` : text + word),
    "",
  );
  return [sentence.trim(), ...embedded].join("\n\n");
}
