import type { Tool } from "../agent/tool.ts";
import type { Guard } from "../guard/types.ts";
import type { ProjectFiles } from "../workspace/files.ts";
import { editTool } from "./edit.ts";
import { readTool } from "./read.ts";
import { searchTool } from "./search.ts";
import { writeTool } from "./write.ts";

export function fileTools(files: ProjectFiles, guard?: Guard): Tool[] {
  return [readTool(files), writeTool(files), editTool(files), searchTool(files, guard)];
}
