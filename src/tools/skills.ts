import { readdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { parse } from "yaml";
import type { Extension, Tool } from "../agent/tool.ts";
import { messageOf, SatyrnError } from "../base/errors.ts";
import { isInside, readText } from "../base/files.ts";
import type { Progress } from "../base/progress.ts";
import { clipped, codeSpan, formatBytes, fullest, suggest } from "../base/text.ts";
import { repositoryRoot } from "../config/paths.ts";
import { ownSkills } from "../config/skill-folders.ts";
import { realPath } from "../guard/paths.ts";
import { isSecretPath } from "../guard/secrets.ts";
import type { Guard } from "../guard/types.ts";
import { isCoreAlias } from "../model/recovery/aliases.ts";
import { type ProjectFiles, statOf } from "../workspace/files.ts";
import { linesOf, page } from "../workspace/read.ts";

const LARGEST = 1_000_000;
/** Shares of the window: for the list, and for one skill's text. */
const SHARE = { list: 1 / 16, text: 1 / 4 };
const FRONT_MATTER = /^---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/;

interface Skill {
  name: string;
  path: string;
  description: string;
  /** Only the person may bring it in. */
  isManual: boolean;
  lines: string[];
  /** The number of the first of them in the file. */
  first: number;
}

export interface SkillOptions {
  /** The SKILL.md files. Of two with one name, the first counts. */
  paths: readonly string[];
  files: ProjectFiles;
  guard: Guard;
  window: number;
  dialect: string;
  progress: Progress;
}

function fieldsOf(head: string): Record<string, unknown> {
  try {
    return { ...parse(head, { logLevel: "error" }) };
  } catch {
    // People write "description: Use when: ...", which is not YAML.
    return Object.fromEntries([...head.matchAll(/^([\w-]+): *(.*)$/gm)].map(([, key, value]) => [key, value]));
  }
}

function readSkill(path: string): Skill {
  const stats = statOf(path);
  if (!stats?.isFile() || stats.size > LARGEST)
    throw new SatyrnError(`it is not a file of at most ${formatBytes(LARGEST)}`);
  const text = (readText(path) ?? "").replaceAll("\r\n", "\n");
  const [front = "", head = ""] = FRONT_MATTER.exec(text) ?? [];
  const fields = fieldsOf(head);
  const lines = linesOf(text.slice(front.length).trimEnd());
  const opening = lines.find((line) => line.trim())?.replace(/^#+/, "") ?? "";
  return {
    name: clipped(basename(dirname(path)), 64).replaceAll(" ", "-"),
    path,
    description: clipped(typeof fields.description === "string" ? fields.description : opening, 1024),
    isManual: String(fields["disable-model-invocation"]) === "true",
    lines,
    first: front.split("\n").length,
  };
}

async function findSkills({ paths, files, guard, progress }: SkillOptions): Promise<Skill[]> {
  const root = repositoryRoot(realPath(files.folder));
  const skills = new Map<string, Skill>();
  for (const path of paths) {
    try {
      if (dirname(dirname(path)) !== ownSkills()) {
        // A link could hand the model a file from elsewhere.
        if (!isInside(root, realPath(path)) || isSecretPath(realPath(path)))
          throw new SatyrnError("it links to a secret file, or out of the project");
        if ((await guard.judge("read", [{ kind: "read", path }])).verdict === "deny") continue;
      }
      const skill = readSkill(path);
      if (!skills.has(skill.name.toLowerCase())) skills.set(skill.name.toLowerCase(), skill);
    } catch (error) {
      progress.note(`The skill ${path} is left out: ${messageOf(error)}`);
    }
  }
  return [...skills.values()];
}

/** Instructions that cost one line each until they are needed. */
export async function openSkills(options: SkillOptions): Promise<Extension> {
  const { files, window } = options;
  const skills = await findSkills(options);
  const offered = skills.filter(({ isManual }) => !isManual);
  const named = (among: Skill[], word: string) => among.find(({ name }) => name.toLowerCase() === word.toLowerCase());

  /** Read afresh, so that a skill can be tried while it is being written. */
  async function textOf({ name, path }: Skill, budget: number): Promise<string> {
    const [skill] = await findSkills({ ...options, paths: [path] });
    if (!skill) return `The skill ${name} can no longer be read.`;
    const { text, last } = page(skill.lines, 1, budget);
    const hasFiles = readdirSync(dirname(path)).length > 1;
    return [
      `Follow the skill ${name}${hasFiles ? `, whose files are in ${files.relative(dirname(path))}` : ""}:`,
      text.trim(),
      ...(last < skill.lines.length
        ? [`[The rest is in ${files.relative(path)}, from line ${skill.first + last}.]`]
        : []),
    ].join("\n");
  }

  // Told of a tool, a small model answers everything in JSON. So in the text dialect it reads the file instead.
  const byTool = options.dialect === "native";
  const labelOf = ({ name, path }: Skill) => (byTool ? name : files.relative(path));

  const tool: Tool = {
    listed: byTool,
    spec: {
      name: "skill",
      description: "Load a skill before a task that it covers.",
      parameters: { type: "object", properties: { name: { type: "string" } }, required: ["name"] },
    },
    prepare(args) {
      const word = String(args.name).trim().replace(/^\$/, "");
      const skill = named(offered, word);
      if (!skill)
        throw new SatyrnError(
          `There is no skill "${word}".`,
          suggest(
            word,
            offered.map(({ name }) => name),
          ),
        );
      return {
        effects: [],
        summary: skill.name,
        run: async ({ budget }) => ({ content: await textOf(skill, budget) }),
      };
    },
  };

  /** Models also call a skill as if it were a tool. */
  const asTool = ({ name }: Skill): Tool => ({
    listed: false,
    spec: { name: `skill__${name}`, description: "", parameters: { type: "object" } },
    forward: () => ({ name: "skill", arguments: { name } }),
    prepare: (_, context) => tool.prepare({ name }, context),
  });

  const list = (most: number) =>
    offered.map((skill) => `- ${labelOf(skill)}: ${clipped(skill.description, most)}`).join("\n");
  const budget = window * SHARE.list;
  const names = page(offered.map(labelOf), 1, budget).text.replaceAll("\n", ", ");
  const shown = skills.map(
    ({ name, description, path }) =>
      `- ${codeSpan(`$${name}`)} ${clipped(description, 160)} (${codeSpan(files.relative(path))})`,
  );

  return {
    tools: offered.length > 0 ? [tool, ...offered.filter(({ name }) => !isCoreAlias(name)).map(asTool)] : [],
    context:
      offered.length > 0
        ? `Skills${byTool ? "" : ", to read before a task that they cover"}:\n${fullest(budget, [list(240), list(120), list(60), names])}`
        : undefined,
    commands: [
      {
        name: "skills",
        description: "list skills; $name attaches one",
        run: async () => shown.join("\n") || "No skill could be read.",
      },
    ],
    async attach(request) {
      const words = [...request.matchAll(/(?<![\w$\\])\$([\p{L}\d_]+(?:[.-][\p{L}\d_]+)*)/gu)].map(
        ([, word = ""]) => word,
      );
      // By the exact name, so that $PATH is not the skill "path".
      const wanted = skills.filter(({ name }) => words.includes(name));
      const texts = await Promise.all(wanted.map((skill) => textOf(skill, (window * SHARE.text) / wanted.length)));
      return texts.join("\n\n") || undefined;
    },
  };
}
