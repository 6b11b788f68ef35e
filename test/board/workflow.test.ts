import fc from "fast-check";
import { expect, test } from "vitest";
import { SatyrnError } from "../../src/base/errors.ts";
import { loadWorkflow, parseWorkflow, stateNamed, wayOn } from "../../src/board/workflow.ts";
import { scratch } from "../support/cli.ts";

const saved = (text) => scratch({ ".satyrn/workflow.dot": text, ".satyrn/règles.md": "Be brief.\r\n" });

test("the default is backlog, in progress, review and done, and an untrusted project gets it", () => {
  const workflow = loadWorkflow(saved("nonsense"), false);
  expect(workflow.states).toEqual(["backlog", "in progress", "review", "done"]);
  expect(stateNamed(workflow, "In_Progress")).toBe("in progress");
});

test("a file with a BOM, CRLF, accents and blank lines reads like a clean one", () => {
  const lines = ["digraph {", '"à faire" -> créé -> fini [reviewer="règles.md", color=red]', "créé [work=yes]", "}"];
  const { path: _, ...clean } = loadWorkflow(saved(lines.join("\n")), true);
  expect(clean.edges[1]).toMatchObject({ from: "créé", reviewer: { rubric: "Be brief." } });
  expect(loadWorkflow(saved(`\ufeff\r\n${lines.join("\r\n\r\n").normalize("NFD")}\r\n`), true)).toMatchObject(clean);
});

test.each([
  ["a -> in-progress", "not valid DOT", "double quotes"],
  ["a -> “in progress”", "curly quotes", "straight"],
  ['w -> b [comand="x"]', '"comand" means nothing', '"command"'],
  ['w -> b [command=""]', "command is empty", "value"],
  ["w -> b [person=maybe]", 'cannot be "maybe"', "true or false"],
  ['w -> b [reviewer="none.md"]', "no rubric", "Markdown"],
  ["dnoe -> w", "No way leads", '"done"'],
  ["w -> Done", 'nearly "done"', "same way"],
  ["w -> done", "twice", "one edge"],
  ["done [work=true]", "one state only", "on one"],
  ["rejections = many", "rejections cannot", "0 to 99"],
])("%s is refused with its line", (line, problem, hint) => {
  const first = line.startsWith("done") ? "start -> w; w [work=true]" : "start -> w -> done; w [work=true]";
  const refusal = {
    message: expect.stringMatching(`^w.dot:3: .*${problem}`),
    hint: expect.stringContaining(hint),
  };
  expect(() => parseWorkflow("w.dot", `digraph {\n${first}\n${line}\n}`)).toThrow(expect.objectContaining(refusal));
});

test("any graph is refused in words, or leads through the agent's state to an end", () => {
  const edges = fc.uniqueArray(fc.tuple(fc.constantFrom(..."abcw"), fc.constantFrom(..."abcw")), { selector: String });
  const check = (pairs) => {
    let workflow;
    try {
      workflow = parseWorkflow("w.dot", `digraph { w [work=true]; ${pairs.map((pair) => pair.join("->")).join(";")} }`);
    } catch (error) {
      return error instanceof SatyrnError;
    }
    return wayOn(workflow, workflow.start).some(({ from }) => from === "w");
  };
  fc.assert(fc.property(edges, check), { seed: 9, numRuns: 300 });
});
