import type { Tool } from "../agent/tool.ts";
import type { Guard } from "../guard/types.ts";
import type { Commands } from "../workspace/commands.ts";
import type { ProjectFiles } from "../workspace/files.ts";
import { bashTool } from "./bash.ts";
import { mergingWrite, removeTool, renameTool } from "./blocks.ts";
import { fileTools } from "./core.ts";

/** The tools that every conversation has. */
export function builtInTools(files: ProjectFiles, commands: Commands, guard?: Guard): Tool[] {
  const onFiles = fileTools(files, guard).map((tool) =>
    tool.spec.name === "write" ? mergingWrite(tool, files) : tool,
  );
  return [...onFiles, bashTool(commands), renameTool(files), removeTool(files, guard)];
}
