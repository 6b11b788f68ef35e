// A language server that finds an error in each line with BAD. Its words: a log file, then its way.
// That is push, pull, save (pushes on a save), busy (asks for patience at first), crash, hang or litter.
import { appendFileSync, writeFileSync } from "node:fs";
import { createMessageConnection, ResponseError } from "vscode-jsonrpc/node";

const [log, way] = process.argv.slice(2);
const rpc = createMessageConnection(process.stdin, process.stdout);
const texts = new Map();
const at = (line, character = 0) => ({ start: { line, character }, end: { line, character } });
const findings = (text) =>
  text.split("\n").flatMap((row, line) => {
    const [word] = /BAD\w*|IFFY/.exec(row) ?? [];
    return word ? { range: at(line), severity: word === "IFFY" ? 2 : 1, message: `${word} is bad` } : [];
  });

function attempt(write) {
  try {
    write();
  } catch {
    // The sandbox has refused.
  }
}
attempt(() => appendFileSync(log, `${JSON.stringify({ pid: process.pid })}\n`));
if (way === "litter") attempt(() => writeFileSync("cache.tmp", ""));

function take({ uri, version }, text) {
  if (way === "crash") process.exit(9);
  texts.set(uri, text);
  if (way === "push") publishFor(uri, version, text);
}

function publishFor(uri, version, text) {
  const publish = (params) => rpc.sendNotification("textDocument/publishDiagnostics", { uri, ...params });
  void publish({ version: version - 1, diagnostics: findings("BADstale") });
  void publish({ version, diagnostics: [] });
  setTimeout(() => publish({ version, diagnostics: findings(text) }), 20);
}

const diagnosticProvider = way !== "push" && way !== "save";
let busyUntil;
rpc.onRequest("initialize", () => ({ capabilities: { textDocumentSync: 1, diagnosticProvider } }));
rpc.onNotification("textDocument/didSave", ({ textDocument: { uri } }) => {
  if (way === "save")
    void rpc.sendNotification("textDocument/publishDiagnostics", { uri, diagnostics: findings(texts.get(uri)) });
});
rpc.onNotification("textDocument/didOpen", ({ textDocument }) => take(textDocument, textDocument.text));
rpc.onNotification("textDocument/didChange", ({ textDocument, contentChanges }) =>
  take(textDocument, contentChanges[0].text),
);
rpc.onRequest("textDocument/diagnostic", ({ textDocument: { uri } }) => {
  busyUntil ??= Date.now() + 500;
  if (way === "busy" && Date.now() < busyUntil) return new ResponseError(-32802, "loading", { retriggerRequest: true });
  return way === "hang" ? new Promise(() => {}) : { kind: "full", items: findings(texts.get(uri)) };
});
rpc.onRequest("textDocument/hover", ({ position }) => ({ contents: `at ${position.line}:${position.character}` }));
rpc.onRequest("textDocument/references", ({ textDocument: { uri } }) =>
  [uri, new URL("private.toy", uri).href].map((each) => ({ uri: each, range: at(0) })),
);
rpc.listen();
