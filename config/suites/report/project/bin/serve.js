import { createServer } from "node:http";
import { route } from "../src/http/router.js";

createServer((request, response) => {
  const { status, body } = route(new URL(request.url, "http://localhost"));
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}).listen(8400, "127.0.0.1");
