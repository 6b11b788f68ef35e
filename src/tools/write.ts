import type { Tool } from "../agent/tool.ts";
import { SatyrnError } from "../base/errors.ts";
import { withContent } from "../workspace/edit/apply.ts";
import { plainText } from "../workspace/edit/bytes.ts";
import { placeholderForCode } from "../workspace/edit/placeholder.ts";
import type { LoadedFile, ProjectFiles } from "../workspace/files.ts";
import { linesOf, page } from "../workspace/read.ts";
import { changeAction, QuotingRefusal, specOf } from "./file-action.ts";

/** Shows the file in the refusal, so that the next try lands. */
function unseen(files: ProjectFiles, path: string, file: LoadedFile, budget: number): SatyrnError {
  const why = files.seen.has(path) ? "changed since you read it" : "exists, and you have not read all of it";
  const lines = linesOf(file.text);
  const { text, last } = page(lines, 1, budget - 70);
  const next =
    last < lines.length
      ? `[${lines.length - last} more lines, which write would replace too. Use edit, or read from offset ${last + 1}.]`
      : "[Use edit, or write again to replace all of it.]";
  return new QuotingRefusal(`Not written: ${files.relative(path)} ${why}. It holds:`, `${text}\n${next}`, file.bytes);
}

export function writeTool(files: ProjectFiles): Tool {
  return {
    spec: specOf("write", { path: "string", content: "string" }, ["path", "content"]),
    listed: true,
    prepare(args) {
      const path = files.resolve(String(args.path));
      const content = String(args.content);
      return changeAction(files, path, async (file, budget) => {
        if (!file && /[\\/]$/.test(String(args.path))) {
          throw new SatyrnError(`${args.path} names a folder.`, "Give a file's path; its folders are created.");
        }
        if (file && file.text.trim() !== "" && file.text !== plainText(content)) {
          if (!files.isCurrent(path, file.bytes)) throw unseen(files, path, file, budget);
          const line = placeholderForCode(file.text, content);
          if (line)
            throw new SatyrnError(`Not written: "${line}" would replace real code.`, "Use edit, or write it all.");
        }
        return { bytes: withContent(path, file, content), known: true };
      });
    },
  };
}
