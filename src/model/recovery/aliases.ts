import type { ToolSpec } from "../types.ts";

/** Names as they compare: without case or separators. */
export const plain = (name: string) => name.toLowerCase().replace(/[^a-z0-9]/g, "");

function table(aliases: Record<string, string>): Map<string, string[]> {
  return new Map(Object.entries(aliases).map(([name, others]) => [name, others.split(" ").map(plain)]));
}

/** What other agents call the core tools, and so what models were trained to say. */
const TOOL_ALIASES = table({
  read: "read_file read_text_file file_read open_file open view view_file cat get_file get_file_contents show_file",
  write: "write_file write_to_file file_write create_file create create_new_file new_file save_file",
  edit: `edit_file file_edit str_replace string_replace str_replace_editor str_replace_based_edit_tool replace \
replace_in_file replace_string_in_file replace_text search_replace search_and_replace multi_edit modify_file \
update_file apply_patch patch apply_diff`,
  bash: `shell sh exec execute run terminal command cmd run_command run_cmd run_shell run_bash run_shell_command \
run_terminal_cmd run_terminal_command run_in_terminal execute_command execute_bash execute_shell exec_command \
shell_command bash_command local_shell`,
  search: `grep rg ripgrep glob find find_files search_files file_search grep_search search_code search_file_content \
list_files list_dir list_directory ls print_tree`,
});

const PARAMETER_ALIASES = table({
  path: "file_path file filename target_file absolute_path relative_path path_name dir directory dir_path folder",
  content: "contents text file_text file_content file_contents body data code new_content",
  old: "old_string old_str old_text old_content old_code search search_text find original before",
  new: "new_string new_str new_text new_content new_code replace replace_text replacement replace_with after",
  command: "cmd script shell_command bash_command command_line commands code",
  offset: "start_line line_start start from_line start_line_one_indexed",
  limit: "lines num_lines max_lines line_count n_lines count",
  background: "run_in_background is_background",
  timeout: "timeout_seconds timeout_s",
  pattern: "query regex search text search_term keyword",
  glob: "include file_pattern file_glob",
});

/** Namespaces that models put before a name. Any other may be a different tool's: `browser.open` is not `read`. */
const NAMESPACE = /^(?:(?:functions?|tools?|assistant|default_api|api|container|repo_browser|commentary)[./:]+)+/i;

export const isCore = (tool: ToolSpec) => TOOL_ALIASES.has(tool.name);
export const isCoreAlias = (name: string) => [...TOOL_ALIASES.values()].flat().includes(plain(name));

/** A name without the control tokens, namespace and call number that stick to it. */
export function bareName(name: string): string {
  const cut = name
    .slice(0, 200)
    .trim()
    .replace(/^(?:\[TOOL_CALLS\]|to=)/, "");
  return cut
    .replace(/[<[({\s].*/s, "")
    .replace(NAMESPACE, "")
    .replace(/:\d+$/, "");
}

export function findTool(name: string, tools: readonly ToolSpec[]): ToolSpec | undefined {
  const bare = plain(bareName(name));
  const alike = tools.filter((tool) => plain(tool.name) === bare);
  return (
    tools.find((tool) => tool.name === name) ??
    (alike.length === 1 ? alike[0] : undefined) ??
    // A server's tool, named without the server. A core tool's alias must not take it.
    only(tools.filter((tool) => tool.name.endsWith(`__${bareName(name)}`))) ??
    tools.find((tool) => TOOL_ALIASES.get(tool.name)?.includes(bare)) ??
    // gpt-oss's next word, where a server stripped the token between the two.
    tools.find((tool) => plain(tool.name) === bare.replace(/(?:commentary|analysis|json)+$/, ""))
  );
}

/** The tool's own name for an argument. */
export function findParameter(key: string, tool: ToolSpec): string | undefined {
  const names = Object.keys(tool.parameters.properties ?? {});
  if (names.includes(key)) return key;
  const given = plain(key);
  return (
    names.find((name) => plain(name) === given) ??
    names.find((name) => isCore(tool) && PARAMETER_ALIASES.get(name)?.includes(given))
  );
}

export function only<T>(items: readonly T[]): T | undefined {
  return items.length === 1 ? items[0] : undefined;
}
