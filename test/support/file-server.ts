import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

export const sha256 = (data) => createHash("sha256").update(data).digest("hex");

/** Answers as a well-behaved web server does. */
export function sendFile(request, response, data) {
  const from = Number(/^bytes=(\d+)-/.exec(request.headers.range ?? "")?.[1] ?? 0);
  if (from > 0 && from >= data.length) return response.writeHead(416).end();
  const range = from > 0 && { "content-range": `bytes ${from}-${data.length - 1}/${data.length}` };
  response.writeHead(range ? 206 : 200, { "content-length": data.length - from, ...range });
  response.end(data.subarray(from));
}

/** A loopback server for one test. `handle(request, response, count)` answers; `requests` records what was asked. */
export async function httpServer(handle) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push({ url: request.url, range: request.headers.range, headers: request.headers });
    handle(request, response, requests.length);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}`, port: server.address().port, requests, server, close };
}

/** Serves `files`, by path. */
export function fileServer(files) {
  return httpServer((request, response) => {
    const data = files[request.url];
    if (data === undefined) response.writeHead(404).end();
    else sendFile(request, response, Buffer.from(data));
  });
}

/** The address of a server that has gone. */
export async function deadUrl() {
  const { url, close } = await httpServer(() => {});
  close();
  return url;
}
