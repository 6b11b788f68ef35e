// A model of a laptop's server: o200k tokens, a ChatML template, and one cached prompt.
import { encode } from "gpt-tokenizer/encoding/o200k_base";

export const TOKENS_A_SECOND = { read: 20, write: 5 };

export const textOf = ({ content }) =>
  Array.isArray(content) ? content.map(({ text }) => text).join("") : (content ?? "");

function callText({ name, arguments: given }) {
  const parsed = typeof given === "string" ? JSON.parse(given) : given;
  return `<tool_call>${JSON.stringify({ name, arguments: parsed })}</tool_call>`;
}

const said = (content, calls) => content + calls.map(callText).join("");

/** Each part is counted apart, as a template's special tokens keep them apart. Three tokens frame a message. */
function render({ messages, tools = [] }) {
  const definitions = tools.map(({ function: { name, description, parameters } }) =>
    JSON.stringify({ name, description, parameters }),
  );
  const turns = messages.map((message) => {
    const calls = (message.tool_calls ?? []).map((call) => call.function);
    const after = message === messages[0] ? encode(definitions.join("\n")) : [];
    return ["start", message.role, ...encode(said(textOf(message), calls)), ...after, "end"];
  });
  return [...turns.flat(), "start", "assistant"];
}

/** Gives a function that says what a request and its reply cost, given the one before. */
export function openLaptop() {
  let held = [];
  return (request, { content = "", calls = [] }) => {
    const prompt = render(request);
    const reply = [...encode(said(content, calls)), "end"];
    let cached = 0;
    while (cached < prompt.length - 1 && prompt[cached] === held[cached]) cached++;
    held = [...prompt, ...reply];
    const readMs = ((prompt.length - cached) * 1000) / TOKENS_A_SECOND.read;
    const writeMs = (reply.length * 1000) / TOKENS_A_SECOND.write;
    return { read: prompt.length, cached, written: reply.length, readMs, writeMs };
  };
}

export const isWarmUp = (request) => (request.options?.num_predict ?? request.max_tokens) === 1;
