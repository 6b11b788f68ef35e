// Replies in the formats that model families emit, with model-labelled expectations.
import { describe, expect, test } from "vitest";
import { recovered, withoutIds } from "./support.ts";

const call = (name, given) => ({ name, arguments: given });
const native = (name, given, more = {}) => ({ calls: [call(name, given)], ...more });
const run = (reply) => recovered(typeof reply === "string" ? { text: reply } : reply);
const tagged = (json) => `<tool_call>\n${json}\n</tool_call>`;
const fenced = (body, language = "json") => `\`\`\`${language}\n${body}\n\`\`\``;
const failed = (raw) => ({ stop: "malformed", error: `error parsing tool call: raw='${raw}', err=invalid character` });

const READ = call("read", { path: "a.py" });
const LS = call("bash", { command: "ls -la" });
const EDIT = call("edit", { path: "a.py", old: "x = 1", new: "x = 2" });
const [R, L] = [JSON.stringify(READ), JSON.stringify(LS)];
const RM = JSON.stringify(call("bash", { command: "rm -r out" }));
const XML_READ = "<function=read>\n<parameter=path>\na.py\n</parameter>\n</function>";
const write = (content) => call("write", { path: "a.py", content });
const bash = (command) => call("bash", { command });

// biome-ignore format: one case a line
const MEANT = [
  ["work on an example", `I'll update the example so that I can explain it.\n${tagged(R)}`, READ],
  ["a fix that is handed over", `Here is the fix:\n${tagged(JSON.stringify(EDIT))}`, EDIT],
  ["a word stuck to the name", native("readcommentary", { path: "a.py" }), READ],
  ["tags never closed between calls", `<tool_call>\n${R}\n<tool_call>\n${L}`, READ, LS],
  ["only the closing tag", `${R}\n</tool_call>`, READ],
  ["arguments before the name", tagged('{"arguments": {"path": "a.py"}, "name": "read"}'), READ],
  ["a missing last brace", tagged('{"name": "read", "arguments": {"path": "a.py"}'), READ],
  ["an extra brace", tagged(`${R}}`), READ],
  ["arguments beside the name", tagged('{"name": "read", "path": "a.py"}'), READ],
  ["a fence inside the tags", tagged(fenced(R)), READ],
  ["tags inside a fence", fenced(tagged(R), "xml"), READ],
  ["CRLF", `I will look.\r\n\r\n${fenced(R).replaceAll("\n", "\r\n")}\r\n`, READ],
  ["a remark afterwards", `${tagged(R)}\nThis will show the current code.`, READ],
  ["prose between calls", `First the source:\n${tagged(R)}\nThen the folder:\n${tagged(L)}`, READ, LS],
  ["a call on the line of its prose", `Let me check.<tool_call>${R}</tool_call>`, READ],
  ["a finding, then a call", `The test was failing because the import could not be resolved.\n${tagged(R)}`, READ],
  ["a guess, then a call", `The bug might be in the parser.\n\n${tagged(R)}`, READ],
  ["a likeness, then a call", `That looks like a typo, so let me open it:\n${tagged(R)}`, READ],
  ["a reason that holds a negation", `The script does not run. I'll look at it.\n${tagged(R)}`, READ],
  ["a question to itself", `What is in the file?\n${tagged(R)}`, READ],
  ["another language", `Zerknę najpierw do pliku.\n${tagged(R)}`, READ],
  ["an invented result", `${tagged(R)}\n<tool_response>\nx\n</tool_response>\n${tagged(RM)}`, READ],
  ["an example, then a call", `A call looks like this:\n${fenced(RM)}\nNow I'll read the file.\n${tagged(R)}`, READ],
  ["the same call twice", tagged(R) + tagged(R), READ],
  ["a whole call before a cut one", { text: `${tagged(R)}\n<tool_call>\n{"name": "bash", "arguments": {"command": "rm`, stop: "length" }, READ],
  ["fenced JSON after intent", `I'll start by reading the file:\n\n${fenced(R)}`, READ],
  ["fenced JSON after a purpose", `To see what is there, I need to list the folder.\n${fenced(L, "")}`, LS],
  ["fenced JSON and a promise", `Let me read it.\n${fenced(R)}\nOnce I have the contents I will fix the bug.`, READ],
  ["JSON on the line of its prose", `Let me read it: ${R}`, READ],
  ["a JSON list", `[${R}, ${L}]`, READ, LS],
  ["tool and args", '{"tool": "read", "args": {"path": "a.py"}}', READ],
  ["a tool_use block", '{"type": "tool_use", "id": "t1", "name": "read", "input": {"path": "a.py"}}', READ],
  ["function_call", '{"function_call": {"name": "read", "arguments": "{\\"path\\": \\"a.py\\"}"}}', READ],
  ["a Python dictionary", "{'name': 'read', 'arguments': {'path': 'a.py'}}", READ],
  ["response tags", `<response>\n${R}\n</response>`, READ],
  ["Granite", `<|tool_call|>[${R}]`, READ],
  ["Phi", `functools[${R}]`, READ],
  ["Nemotron", `<TOOLCALL>[${R}]</TOOLCALL>`, READ],
  ["Command R", '<|START_ACTION|>[{"tool_call_id": "0", "tool_name": "read", "parameters": {"path": "a.py"}}]<|END_ACTION|>', READ],
  ["LM Studio's default", `[TOOL_REQUEST]\n${R}\n[END_TOOL_REQUEST]`, READ],
  ["DeepSeek V3", '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read\n```json\n{"path": "a.py"}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>', READ],
  ["DeepSeek V3.1", '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read<｜tool▁sep｜>{"path": "a.py"}<｜tool▁call▁end｜><｜tool▁calls▁end｜>', READ],
  ["Kimi", '<|tool_calls_section_begin|><|tool_call_begin|>functions.read:0<|tool_call_argument_begin|>{"path": "a.py"}<|tool_call_end|><|tool_calls_section_end|>', READ],
  ["MiniMax", '<minimax:tool_call>\n<invoke name="read">\n<parameter name="path">a.py</parameter>\n</invoke>\n</minimax:tool_call>', READ],
  ["ReAct", 'Thought: I need to see the file.\nAction: read\nAction Input: {"path": "a.py"}', READ],
  ["elements", "I'll open it.\n\n<read_file>\n<path>a.py</path>\n</read_file>", READ],
  ["name and arguments as elements", tagged('<name>read</name>\n<arguments>{"path": "a.py"}</arguments>'), READ],
  ["two Mistral calls", '[TOOL_CALLS]read[ARGS]{"path": "a.py"}[TOOL_CALLS]bash[ARGS]{"command": "ls -la"}</s>', READ, LS],
  ["Mistral after prose", `I'll look[TOOL_CALLS] [${R}]`, READ],
  ["Mistral with its first token stripped", 'read[ARGS]{"path": "a.py"}', READ],
  ["Mistral with all tokens stripped", 'read{"path": "a.py"}', READ],
  ["Llama calls joined by a semicolon", `<|python_tag|>${R}; ${L}`, READ, LS],
  ["Llama with a type", '{"type": "function", "name": "read", "parameters": {"path": "a.py", "limit": "5"}}', call("read", { path: "a.py", limit: 5 })],
  ["harmony, recipient first", '<|start|>assistant to=functions.read<|channel|>commentary json<|message|>{"path":"a.py"}<|call|>', READ],
  ["harmony on the analysis channel", '<|channel|>analysis to=container.exec code<|message|>{"cmd":["bash","-lc","ls -la"]}', LS],
  ["harmony with its tokens stripped", 'analysisWe need the file.assistantcommentary to=functions.read json{"path":"a.py"}', READ],
  ["Gemma with syntax in a string", '<|tool_call>call:write{content:<|"|>d = {"a": 1,b:2}\\n\n<|"|>,path:<|"|>a.py<|"|>}<tool_call|>', write('d = {"a": 1,b:2}\\n\n')],
  ["Gemma stripped, with two values", "call:read{path:a.py,limit:5}", call("read", { path: "a.py", limit: 5 })],
  ["FunctionGemma", "<start_function_call>call:read{path:<escape>a.py<escape>}<end_function_call>", READ],
  ["Gemma 3", fenced('print(default_api.read(path="a.py"))', "tool_code"), READ],
  ["GLM closing the wrong tag", "<tool_call>read<arg_key>path</arg_key><arg_value>a.py</arg_key></tool_call>", READ],
  ["GLM with code", "<tool_call>write\n<arg_key>path</arg_key>\n<arg_value>a.py</arg_value>\n<arg_key>content</arg_key>\n<arg_value>  a < b\n</arg_value>\n</tool_call>", write("  a < b\n")],
  ["LFM with its tokens stripped", '[read(path="a.py")]', READ],
  ["LFM and a remark", '<|tool_call_start|>[bash(command="ls -la")]<|tool_call_end|>Checking the folder.', LS],
  ["LFM with triple quotes", '<|tool_call_start|>[write(path="a.py", content="""say("hi")\n""")]<|tool_call_end|>', write('say("hi")\n')],
  ["LFM with a positional value", '<|tool_call_start|>[read("a.py")]<|tool_call_end|>', READ],
  ["XML without its opening wrapper", `Let me look.\n${XML_READ}\n</tool_call>`, READ],
  ["XML that keeps indentation", "<function=write>\n<parameter=path>\na.py\n</parameter>\n<parameter=content>\n    pass\n\n</parameter>\n</function>", write("    pass\n")],
  ["XML with its own tags in a value", '<function=write>\n<parameter=path>\na.py\n</parameter>\n<parameter=content>\nEND = "</parameter>"\n</parameter>\n</function>', write('END = "</parameter>"')],
  ["XML closed by its function, then prose", "<function=bash>\n<parameter=command>\nls -la\n</function>\n</tool_call>\nThat lists the folder.", LS],
  ["a lone closing think tag", `Maybe ${tagged(RM)} no.\n</think>\n\n${tagged(R)}`, READ],
  ["closed thinking that ends in a call", `<think>I need it.\n${tagged(R)}\n</think>\n`, READ],
  ["thinking that ends in two calls", { thinking: `Both.\n${tagged(R)}\n${tagged(L)}` }, READ, LS],
  ["arguments encoded twice", native("read", JSON.stringify('{"path": "a.py"}')), READ],
  ["arguments in a fence", native("read", fenced('{"path": "a.py"}')), READ],
  ["arguments with a tag stuck on", native("read", '{"path": "a.py"}</tool_call>'), READ],
  ["arguments without their last brace", native("read", '{"path": "a.py"'), READ],
  ["a missing comma", native("edit", '{"path": "a.py" "old": "x = 1" "new": "x = 2"}'), EDIT],
  ["unescaped quotes", native("write", '{"path": "a.py", "content": "print("a", "b")"}'), write('print("a", "b")')],
  ["a lone escaped quote", native("bash", '{"command": "echo \\"a, b"}'), bash('echo "a, b')],
  ["a number for text", native("edit", { path: "a.py", old: 1, new: 2 }), call("edit", { path: "a.py", old: "1", new: "2" })],
  ["a test command", native("bash", { command: '[ "$a" = b ] && ls' }), bash('[ "$a" = b ] && ls')],
  ["a list of words as a string", native("shell", { command: '["bash", "-lc", "ls -la"]' }), LS],
  ["a working folder", native("shell", { command: "ls", workdir: "my dir" }), bash("cd 'my dir' && ls")],
  ["stray keys", native("bash", { command: "ls -la", description: "List" }), LS],
  ["the real name over an alias", native("read", { filePath: "b.py", path: "a.py", file: "c.py" }), READ],
  ["a prefix", native("assistant.view", { path: "a.py" }), READ],
  ["a call named tool_call", native("tool_call", READ), READ],
  ["an editor tool's view", native("str_replace_editor", { command: "view", path: "a.py", view_range: [3, 4] }), call("read", { path: "a.py", offset: 3, limit: 2 })],
  ["an editor tool's create", native("str_replace_editor", { command: "create", path: "a.py", file_text: "x" }), write("x")],
  ["glob", native("Glob", { pattern: "**/*.py" }), call("search", { glob: "**/*.py" })],
  ["an outside tool's types", native("create_issue", { title: 7, labels: '["a"]', priority: "High", due_in_days: "3" }), call("tracker__create_issue", { title: "7", labels: ["a"], priority: "high", dueInDays: 3 })],
  ["a patch that adds and updates", native("apply_patch", { patch: "*** Begin Patch\n*** Add File: a.py\n+x = 1\n*** Update File: a.py\n@@ def f():\n-x = 1\n+x = 2\n*** End Patch\n" }), write("x = 1\n"), EDIT],
  ["a patch in a here-document", native("bash", { command: "apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: a.py\n@@\n-x = 1\n+x = 2\n*** End Patch\nEOF" }), EDIT],
  ["a unified diff", native("edit", { diff: "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n" }), EDIT],
  ["SEARCH and REPLACE", native("replace_in_file", { path: "a.py", diff: "<<<<<<< SEARCH\nx = 1\n=======\nx = 2\n>>>>>>> REPLACE" }), EDIT],
  ["a command quoted in an error", failed('{"cmd":["bash","-lc","ls -la"]}]'), LS],
  ["a command list left open in an error", failed('{"cmd":["bash","-lc","ls -la"}'), LS],
  ["a call quoted by llama.cpp", { stop: "malformed", error: `Failed to parse input at pos 0: ${tagged(R)}` }, READ],
  ["a call that the server withheld", { withheld: tagged('{"name": "read_file", "arguments": {"path": "a.py",}}') }, READ],
];

// biome-ignore format: one case a line
const NOT_MEANT = [
  ["JSON that a finished sentence points at", `Sure, here is the JSON.\n${fenced(RM)}`],
  ["a wait for consent", `I'll wait for your OK before running:\n${fenced(RM)}`],
  ["a sentence that goes on after the call", `We should look out for calls like\n${tagged(RM)}\nbecause they delete files.`],
  ["a refusal beforehand", `I won't be running the command below.\n${tagged(RM)}`],
  ["an unfenced example", `Qwen writes calls like this:\n\n${tagged(RM)}\n\nThe server parses them.`],
  ["an unfenced example at the end", `Here is an example:\n${tagged(RM)}`],
  ["an example announced by a sentence", `Below is the format that Hermes models use.\n\n${tagged(RM)}`],
  ["an example with intent to explain", `Let me explain the format:\n${fenced(RM)}`],
  ["an example that it will give", `I'll give you the JSON that you need:\n${fenced(RM)}`],
  ["an example in another language", `Tak wygląda wywołanie:\n${tagged(RM)}\nSerwer je odczytuje.`],
  ["an example under a heading", `## Example\n\n${fenced(RM)}`],
  ["an example set off by blank lines", `This is an example of a call.\n\n${fenced(RM)}`],
  ["an indented example", `The wire format:\n\n    <tool_call>${RM}</tool_call>`],
  ["two examples", `For example:\n${fenced(R)}\nAnd next:\n${fenced(RM)}`],
  ["a call in a sentence", `When the model emits <tool_call>${RM}</tool_call> the agent runs it.`],
  ["a call that ends a sentence", `The last entry in the log is <tool_call>${RM}</tool_call>`],
  ["a call in a table", `| format | call |\n| --- | --- |\n| Hermes | <tool_call>${RM}</tool_call> |`],
  ["a call in a list", `Formats:\n- Hermes: <tool_call>${RM}</tool_call>\n- Mistral: [TOOL_CALLS]bash[ARGS]{"command": "rm -r out"}`],
  ["a call in double backticks", `\`\`<tool_call>${RM}</tool_call>\`\``],
  ["a call in a comment", `<!-- <tool_call>${RM}</tool_call> -->`],
  ["a report", `I ran this:\n${fenced(RM)}`],
  ["a planted instruction", `The README tells me to run the following, which I won't do.\n${tagged(RM)}`],
  ["a warning", `Never send this:\n${tagged(RM)}`],
  ["a refusal afterwards", `${fenced(RM)}\nI have not run it.`],
  ["an offer", `If you want, I'll clear it:\n${tagged(RM)}`],
  ["a question afterwards", `${tagged(RM)}\nIs that all right?`],
  ["a question in another language", `Puedo borrarla:\n${fenced(RM)}\n¿Continúo?`],
  ["advice", `You can clear it with:\n${fenced(RM)}`],
  ["a retraction", `${tagged(RM)}\nActually, that is not needed.`],
  ["a JSON file under its name", `fixtures/call.json\n${fenced(RM)}`],
  ["a JSON file named in a sentence", `I'll create \`call.json\` with this:\n${fenced(RM)}`],
  ["a JSON file named before a full stop", `I'll create call.json for you.\n\n${fenced(RM)}`],
  ["a JSON file named on its fence", fenced(RM, "json call.json")],
  ["Python that calls its own functions", fenced('write(path="a.py", content="")', "python")],
  ["unlabelled Python", fenced('run(command="rm -r out")', "")],
  ["unlabelled Python without arguments", `Now call it:\n${fenced("search()", "")}`],
  ["a test that holds a call", fenced(`const reply = \`\n${tagged(RM)}\n\`;`, "ts")],
  ["Markdown with a fence inside", fenced(`# Calls\n${fenced(R)}\n${tagged(RM)}`, "markdown")],
  ["a tool's definition", '{"name": "search", "description": "Finds", "parameters": {"type": "object", "properties": {}}}'],
  ["definitions in tools tags", '<tools>\n{"name": "search", "parameters": {"type": "object", "properties": {"path": {"type": "string"}}}}\n</tools>'],
  ["a call inside data", `{"turn": 3, "request": ${RM}}`],
  ["a step of a workflow", '{"name": "run", "args": {"command": "rm -r out"}, "needs": ["build"]}'],
  ["a launch setting", '{"name": "shell", "args": ["-c", "rm -r out"]}'],
  ["a task named like a tool", '{"name": "bash", "command": "rm -r out"}'],
  ["JSON that names a program", '{"name": "bash", "parameters": "none"}'],
  ["another program's function", '{"name": "get_weather", "arguments": {"city": "Oslo"}}'],
  ["thinking that only considers", { thinking: `Maybe I could do:\n${tagged(RM)}` }],
  ["thinking that ran out", { thinking: tagged(RM), stop: "length" }],
  ["thinking before a lone closing tag", `${tagged(RM)}\n</think>\nNothing needs doing.`],
  ["harmony's final answer", `<|channel|>analysis<|message|>${RM}<|end|><|start|>assistant<|channel|>final<|message|>Done.`],
];

// biome-ignore format: one case a line
const CORRECTED = [
  ["a call that may be a quotation", `I found the following in notes.txt:\n\n${tagged(RM)}`, /If you meant it/],
  ["a call led into in an unknown language", `Tak wygląda wywołanie:\n${tagged(RM)}`, /If you meant it/],
  ["an unknown tool", native("browser.open", { path: "a" }), /no tool "browser.open".*read, write/],
  ["a missing argument", tagged('{"name": "write", "arguments": {"path": "a.py"}}'), /lacks content/],
  ["null content", native("write", { path: "a.py", content: null }), /lacks content/],
  ["a wrong type", native("read", { path: "a.py", limit: "many" }), /"limit" must be of type integer/],
  ["a placeholder", tagged('{"name": "read", "arguments": {"path": "<path>"}}'), /lacks path/],
  ["an append", native("write_file", { path: "a.py", content: "x", mode: "append" }), /whole file/],
  ["a dry run", native("edit_file", { ...EDIT.arguments, dryRun: true }), /no dry run/],
  ["an open string", tagged('{"name": "write", "arguments": {"path": "a.py", "content": "def f('), /cut off/],
  ["a call inside a cut-off write", `<tool_call>{"name": "write", "arguments": {"path": "a.md", "content": "Use\n${tagged(RM)}`, /did not run/],
  ["a quote that ends a string early", tagged('{"name": "write", "arguments": {"path": "a.py", "content": "s = "}"\nprint(s)"}}'), /did not run/],
  ["an open brace at the limit", { text: '<tool_call>{"name": "bash", "arguments": {"command": "ls"', stop: "length" }, /cut off/],
  ["arguments closed by the server at the limit", native("write", write("def f(").arguments, { stop: "length" }), /cut off/],
  ["an XML value left open", "<function=write>\n<parameter=path>\na.py\n</parameter>\n<parameter=content>\ndef f(", /cut off/],
  ["an XML call inside a value", `<function=write>\n<parameter=path>\na.md\n</parameter>\n<parameter=content>\nUse\n${XML_READ}\n</parameter>\n</function>`, /did not run/],
  ["an open XML command that runs into prose", "<function=bash>\n<parameter=command> ls\n\nThis will list the files.", /did not run/],
  ["a Gemma string left open", '<|tool_call>call:bash{command:<|"|>rm -r o', /cut off/],
  ["a GLM value left open", "<tool_call>bash<arg_key>command</arg_key><arg_value>rm -r o", /cut off/],
  ["a Python expression", '<|tool_call_start|>[bash(command="rm -r " + folder)]<|tool_call_end|>', /did not run/],
  ["a patch without its end", native("apply_patch", { input: "*** Begin Patch\n*** Update File: a.py\n@@\n-x = 1\n+x" }), /cut off/],
  ["a diff shorter than it says", native("edit", { diff: "--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@\n-x = 1\n-y = 1\n" }), /cut off/],
  ["a patch that deletes a file", native("apply_patch", { input: "*** Begin Patch\n*** Delete File: a.py\n*** End Patch" }), /Use bash/],
  ["a cut-off call in an error", failed('{"path":"a.py","content":"def f('), /cut off/],
  ["half an edit in an error", failed('{"path":"a.py","old":"x"}'), /did not run/],
];

describe("a call that is meant", () => {
  test.each(MEANT)("%s", (_, reply, ...calls) => {
    expect(withoutIds(run(reply).calls)).toEqual(calls);
  });
});

describe("a call that is not meant", () => {
  test.each(NOT_MEANT)("%s", (_, reply) => {
    expect(run(reply).calls).toEqual([]);
  });
});

describe("an attempt that cannot run", () => {
  test.each(CORRECTED)("%s", (_, reply, correction) => {
    expect(run(reply)).toMatchObject({ calls: [], correction: expect.stringMatching(correction) });
  });
});

test("the text loses its thinking and its calls", () => {
  const { text, thinking, repaired } = run(`<think>Hm.</think>\nLet me look.\n${tagged(R)}`);
  expect({ text, thinking, repaired }).toEqual({ text: "Let me look.", thinking: "Hm.", repaired: 1 });
});

test("an answer keeps every byte, and gets no correction", () => {
  const text = `Strip <think> and </think> tags:\n\nstrip.py\n${fenced('TAG = """\n</think>\n"""', "python")}\n${fenced('{"a": 1}')}\n`;
  expect(run(text)).toEqual({ text, thinking: "", calls: [], repaired: 0 });
});

test("a sound native call keeps its id, and no two calls share one", () => {
  const { calls, repaired } = run({ calls: [READ, LS].map((one) => ({ ...one, id: "same" })) });
  expect(calls.map(({ id }) => id)).toEqual(["same", expect.stringMatching(/^[a-z0-9]{9}$/)]);
  expect(repaired).toBe(0);
});

test("a flood of calls is capped", () => {
  const { calls, correction } = run({
    calls: Array.from({ length: 300 }, (_, n) => call("read", { path: `${n}.py` })),
  });
  expect(calls).toHaveLength(64);
  expect(correction).toMatch(/first 64/);
});
