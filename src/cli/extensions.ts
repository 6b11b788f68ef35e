import type { Extension, Tool } from "../agent/tool.ts";
import type { Person } from "../agent/types.ts";
import type { Progress } from "../base/progress.ts";
import type { McpEntries } from "../config/mcp-servers.ts";
import { loadSettings, projectFiles, type Settings } from "../config/settings.ts";
import { ownSkills, PROJECT_SKILLS, projectSkillFolders, skillFilesIn } from "../config/skill-folders.ts";
import { isTrusted } from "../config/trust.ts";
import type { Guard } from "../guard/types.ts";
import type { ModelInfo } from "../model/types.ts";
import { indexedRoot } from "../tools/index/place.ts";
import { openLanguageServers } from "../tools/lsp/extension.ts";
import { openMemory } from "../tools/memory.ts";
import type { ProjectFiles } from "../workspace/files.ts";

export interface Surroundings {
  folder: string;
  settings: Settings;
  trusted: boolean;
  /** The model's window, in tokens. */
  window: number;
  dialect: ModelInfo["dialect"];
  /** The extensions are only to be described, so no server is started. */
  dry?: boolean;
  /** The MCP servers that an editor passes. */
  editorServers?: McpEntries;
  guard: Guard;
  files: ProjectFiles;
  person?: Person;
  progress: Progress;
  signal?: AbortSignal;
}

/** Imports its extension only where that is configured, so that the rest cost no start-up time. */
type Loader = (surroundings: Surroundings) => Promise<Extension | undefined | false>;

/** In place of an extension that is not configured, its command says how to begin. */
function unconfigured(name: string, description: string, how: string): Extension {
  return { commands: [{ name, description, run: async () => `${how} Then /clear. A project's own need trust.` }] };
}

const mcp: Loader = async ({ folder, settings, trusted, editorServers, dry, person, ...rest }) => {
  const hasFile = trusted && projectFiles(folder, [".mcp.json"]).length > 0;
  if (dry || (!hasFile && Object.keys({ ...settings.mcp, ...editorServers }).length === 0))
    return unconfigured(
      "mcp",
      "list MCP servers",
      "No MCP server is configured. Add one under `[mcp.NAME]` in the settings, or to `.mcp.json`.",
    );
  const [{ openMcp }, { mcpEntries }] = await Promise.all([
    import("../tools/mcp/extension.ts"),
    import("../config/mcp-servers.ts"),
  ]);
  function entries() {
    const trust = trusted || isTrusted(folder);
    return { ...mcpEntries(folder, loadSettings({ folder, trust }), trust), ...editorServers };
  }
  return openMcp({ ...rest, entries, attended: person !== undefined });
};

const skills: Loader = async (around) => {
  const paths = [...(around.trusted ? projectSkillFolders(around.folder) : []), ownSkills()].flatMap(skillFilesIn);
  if (paths.length > 0) return (await import("../tools/skills.ts")).openSkills({ ...around, paths });
  const places = [...PROJECT_SKILLS, ownSkills()].map((place) => `\`${place}\``).join(", ");
  return unconfigured("skills", "list skills", `There are no skills. Put a \`NAME/SKILL.md\` in one of ${places}.`);
};

/** Hooks come before language servers, so that a file is checked as a formatter leaves it. */
const LOADERS: Loader[] = [
  mcp,
  skills,
  async (around) => openMemory(around),
  async ({ settings: { hooks }, ...rest }) =>
    hooks && (await import("../tools/hooks.ts")).openHooks({ ...rest, hooks }),
  async (around) => openLanguageServers(around),
  async ({ folder, files, guard }) => {
    const root = indexedRoot(folder);
    return root !== undefined && (await import("../tools/index/tool.ts")).indexExtension(root, files, guard);
  },
  async ({ settings: { web }, guard }) =>
    web.enabled && (await import("../tools/web/tools.ts")).webExtension(web, guard),
];

export async function openExtensions(surroundings: Surroundings): Promise<Extension[]> {
  const opened = await Promise.allSettled(LOADERS.map((load) => load(surroundings)));
  const extensions = opened.flatMap((each) => (each.status === "fulfilled" && each.value) || []);
  const failed = opened.find((each) => each.status === "rejected");
  if (!failed) return extensions;
  await Promise.allSettled(extensions.map((extension) => extension.close?.()));
  throw failed.reason;
}

/** All the tools, in one list that follows the extensions as their tools come and go. */
export function allTools(builtIn: readonly Tool[], extensions: readonly Extension[]): readonly Tool[] {
  const all: Tool[] = [];
  const gather = () => void all.splice(0, all.length, ...builtIn, ...extensions.flatMap(({ tools }) => tools ?? []));
  for (const extension of extensions) extension.onToolsChange = gather;
  gather();
  return all;
}
