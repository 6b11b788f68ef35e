import type { Tool } from "../agent/tool.ts";
import type { Guard } from "../guard/types.ts";
import type { Commands } from "../workspace/commands.ts";
import type { ProjectFiles } from "../workspace/files.ts";
import { bashTool } from "./bash.ts";
import { mergingWrite } from "./blocks.ts";
import { editTool } from "./edit.ts";
import { readTool } from "./read.ts";
import { removeTool, renameTool } from "./refactor.ts";
import { searchTool } from "./search.ts";
import { writeTool } from "./write.ts";

/** The tools that every conversation has. */
export function builtInTools(files: ProjectFiles, commands: Commands, guard: Guard): Tool[] {
  return [
    readTool(files),
    mergingWrite(writeTool(files), files),
    editTool(files),
    searchTool(files, guard),
    bashTool(commands),
    renameTool(files),
    removeTool(files, guard),
  ];
}
