import { SatyrnError } from "../../base/errors.ts";
import { parseObject } from "../../base/json.ts";
import { isNotebook, type LoadedFile } from "../files.ts";
import { EMPTY_NOTEBOOK, notebookWith } from "../notebook.ts";
import { plainText, type Splice, spliceBytes } from "./bytes.ts";

function rewritten(bytes: Buffer, text: string): Buffer {
  return spliceBytes(bytes, { start: 0, end: plainText(bytes).length, text });
}

/** The file's bytes after a splice of the text that models see. */
export function withSplice(file: LoadedFile, splice: Splice): Buffer {
  if (!file.cells) return spliceBytes(file.bytes, splice);
  const text = file.text.slice(0, splice.start) + splice.text + file.text.slice(splice.end);
  return rewritten(file.bytes, notebookWith(plainText(file.bytes), text));
}

/** The bytes of a file that is given `content` as a whole. A notebook takes either its cells or its JSON. */
export function withContent(path: string, file: LoadedFile | undefined, content: string): Buffer {
  const text = plainText(content);
  const asCells = isNotebook(path) && !text.trimStart().startsWith("{");
  if (asCells && file?.cells) return withSplice(file, { start: 0, end: file.text.length, text });
  if (asCells) return Buffer.from(notebookWith(EMPTY_NOTEBOOK, text));
  if (isNotebook(path) && !parseObject(text)) {
    throw new SatyrnError(
      "Not written: a notebook must be valid JSON.",
      "Write its cells instead, each under # %% [code].",
    );
  }
  return file?.bytes.length ? rewritten(file.bytes, text) : Buffer.from(content);
}
