import type { Tool } from "../agent/tool.ts";
import type { ProjectFiles } from "../workspace/files.ts";
import { editTool } from "./edit.ts";
import { readTool } from "./read.ts";
import { searchTool } from "./search.ts";
import { writeTool } from "./write.ts";

export function fileTools(files: ProjectFiles): Tool[] {
  return [readTool(files), writeTool(files), editTool(files), searchTool(files)];
}
