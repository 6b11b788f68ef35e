import { isAbsolute } from "node:path";
import * as z from "zod";
import { oneOf } from "../../config/schema/core.ts";
import { readToml } from "../../config/toml.ts";

const text = z.string().trim().min(1, "Give some text.");
const list = z.array(text);
const inside = text.refine(
  (path) => !isAbsolute(path) && !path.split(/[\\/]/).includes(".."),
  "Give a path inside the project.",
);
const lineCount = z.number().int().positive().optional();

const pattern = text.transform((source, context) => {
  try {
    return new RegExp(source.normalize(), "i");
  } catch {
    context.addIssue({
      code: "custom",
      message: "That is not a regular expression. Put a backslash before a bracket.",
    });
    return z.NEVER;
  }
});

const step = z.discriminatedUnion("tool", [
  z.strictObject({ tool: z.literal("search"), pattern: text }),
  z.strictObject({ tool: z.literal("read"), path: inside, offset: lineCount, limit: lineCount }),
  z.strictObject({ tool: z.literal("write"), path: inside, content: z.string() }),
  z.strictObject({ tool: z.literal("edit"), path: inside, old: z.string().min(1), new: z.string() }),
  z.strictObject({ tool: z.literal("bash"), command: text }),
]);

const TESTS = ["**/test_*.py", "**/*_test.*", "**/*.test.*", "**/*.spec.*", "**/test/**", "**/tests/**"];

const schema = z
  .strictObject({
    format: z.literal(1).optional(),
    prompt: text,
    kind: text.default("task"),
    language: text.optional(),
    steps: oneOf(["one", "several"]).default("one"),
    base: text.optional(),
    check: text.optional(),
    needs: list.default([]),
    seconds: z.number().positive().default(60),
    expect: z.array(pattern).min(1).optional(),
    reject: z.array(pattern).default([]),
    changes: list.optional(),
    concerns: list.optional(),
    tests: list.default(TESTS),
    answer: text.default("Done."),
    reference: z.array(step).default([]),
  })
  .refine((task) => (task.check === undefined) !== (task.expect === undefined), {
    path: ["check"],
    error: 'Give either "check", a command that passes when the work is done, or "expect", for a question.',
  });

export type TaskFile = z.output<typeof schema>;

export function readTaskFile(path: string): TaskFile {
  return readToml(path, schema);
}
