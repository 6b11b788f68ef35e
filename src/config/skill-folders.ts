import { existsSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { repositoryRoot, runtimePath } from "./paths.ts";

export const PROJECT_SKILLS = [".satyrn/skills", ".claude/skills", ".agents/skills"];

/** A name in another case works on macOS and Windows, so it reaches Linux in a repository. */
const NAMES = ["SKILL.md", "skill.md", "Skill.md", "SKILL.MD"];

/** The person's own skills, which hold for every project. */
export const ownSkills = () => runtimePath("skills");

/** Each NAME/SKILL.md in a folder. */
export function skillFilesIn(folder: string): string[] {
  try {
    return existsSync(folder)
      ? readdirSync(folder)
          .sort()
          .flatMap((name) => NAMES.map((file) => join(folder, name, file)).find(existsSync) ?? [])
      : [];
  } catch {
    return [];
  }
}

/** The project's folders that hold skills, the nearest first. */
export function projectSkillFolders(folder: string): string[] {
  const real = realpathSync(folder);
  return [...new Set([real, repositoryRoot(real)])]
    .flatMap((place) => PROJECT_SKILLS.map((name) => join(place, name)))
    .filter((path) => skillFilesIn(path).length > 0);
}
