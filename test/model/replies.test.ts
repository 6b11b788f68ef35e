import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { connectModel } from "../../src/model/connect.ts";
import { recover } from "../../src/model/recovery/recover.ts";
import { mockServer } from "../support/mock-server.ts";
import { HELLO, TOOLS, withoutIds } from "./support.ts";

const cases = JSON.parse(readFileSync(new URL("../cases/replies.json", import.meta.url), "utf8"));

function scripted({ reply, error }) {
  if (!error) return { ...reply, calls: reply.tool_calls };
  return { status: error.status === 200 ? undefined : error.status, error: JSON.parse(error.body).error };
}

describe.each(["ollama", "openai"])("replies reported from the field, through %s", (provider) => {
  test.each(cases)("$id", async (given) => {
    const server = await mockServer([scripted(given)]);
    const model = await connectModel({ provider, url: server.url, name: "mock" });
    const reply = await model.chat({ ...HELLO, tools: TOOLS }).finally(server.close);
    expect(withoutIds(recover(reply, TOOLS).calls)).toEqual(given.expect.calls);
  });
});
