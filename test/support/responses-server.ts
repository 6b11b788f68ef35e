import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** A server of the responses API, which Codex speaks. `reply(request)` gives text, or a call as {name, arguments}. */
export async function responsesServer(reply) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    if (incoming.url !== "/v1/responses") return response.writeHead(404).end();
    const request = await json(incoming);
    const id = `id_${requests.push(request)}`;
    const said = reply(request);
    const item =
      typeof said === "string"
        ? { type: "message", id, role: "assistant", content: [{ type: "output_text", text: said }] }
        : { type: "function_call", id, call_id: id, name: said.name, arguments: JSON.stringify(said.arguments) };
    const usage = { input_tokens: 100, output_tokens: 10, total_tokens: 110 };
    const events = [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id, usage } },
    ];
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close: () => server.close() };
}
