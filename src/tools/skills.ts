import { readdirSync } from "node:fs";
import { dirname } from "node:path";
import type { Extension, Tool } from "../agent/tool.ts";
import { messageOf, SatyrnError } from "../base/errors.ts";
import { isInside } from "../base/files.ts";
import type { Progress } from "../base/progress.ts";
import { clipped, codeSpan, fullest, slipFor, suggest } from "../base/text.ts";
import { repositoryRoot } from "../config/paths.ts";
import { ownSkills } from "../config/skill-folders.ts";
import { realPath } from "../guard/paths.ts";
import { isSecretPath } from "../guard/secrets.ts";
import type { Guard } from "../guard/types.ts";
import { isCoreAlias } from "../model/recovery/aliases.ts";
import type { ProjectFiles } from "../workspace/files.ts";
import { page } from "../workspace/read.ts";
import { readSkill, type Skill } from "./skill-file.ts";

/** Shares of the window: for the list, and for one skill's text. */
const SHARE = { list: 1 / 16, text: 1 / 4 };

export interface SkillOptions {
  /** The SKILL.md files. Of two with one name, the first counts. */
  paths: readonly string[];
  files: ProjectFiles;
  guard: Guard;
  window: number;
  dialect: string;
  progress: Progress;
}

async function findSkills({ paths, files, guard, progress }: SkillOptions): Promise<Skill[]> {
  const root = repositoryRoot(realPath(files.folder));
  const skills = new Map<string, Skill>();
  for (const path of paths) {
    try {
      if (dirname(dirname(path)) !== ownSkills()) {
        // A link could hand the model a file from elsewhere.
        if (!isInside(root, realPath(path)) || isSecretPath(realPath(path)))
          throw new SatyrnError(`${path} links to a secret file, or out of the project.`);
        if ((await guard.judge("read", [{ kind: "read", path }])).verdict === "deny") continue;
      }
      const skill = readSkill(path);
      if (!skills.has(skill.name.toLowerCase())) skills.set(skill.name.toLowerCase(), skill);
    } catch (error) {
      const hint = (error instanceof SatyrnError && error.hint) || "";
      progress.note(`A skill is left out. ${messageOf(error)} ${hint}`.trim());
    }
  }
  return [...skills.values()];
}

/** Instructions that cost one line each until they are needed. */
export async function openSkills(options: SkillOptions): Promise<Extension> {
  const { files, window, progress } = options;
  const skills = await findSkills(options);
  const offered = skills.filter(({ isManual }) => !isManual);
  const named = (among: Skill[], word: string) =>
    among.find(({ name }) => name.toLowerCase() === word.normalize().toLowerCase());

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
      const words = [...request.normalize().matchAll(/(?<![\w$\\])\$([\p{L}\d_]+(?:[.-][\p{L}\d_]+)*)/gu)].map(
        ([, word = ""]) => word,
      );
      // By the exact name, so that $PATH is not the skill "path".
      const wanted = skills.filter(({ name }) => words.includes(name));
      const known = skills.map(({ name }) => name);
      // A short word or one in capitals is more likely a variable.
      for (const word of words.filter((each) => each.length > 4 && each !== each.toUpperCase())) {
        const meant = slipFor(word, known);
        if (meant) progress.note(`There is no skill $${word}. Did you mean $${meant}?`);
      }
      const texts = await Promise.all(wanted.map((skill) => textOf(skill, (window * SHARE.text) / wanted.length)));
      return texts.join("\n\n") || undefined;
    },
  };
}
