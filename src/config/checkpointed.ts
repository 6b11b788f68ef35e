/** A larger file is noticed when it changes, but no copy of it is kept. */
export const CHECKPOINT_FILE_BYTES = 20_000_000;

const names = (list: string) => new Set(list.split(" "));

/** Folders that only tools write to: version control, dependencies and caches. */
export const TOOL_FOLDERS = names(
  ".git .hg .svn .jj node_modules bower_components .pnpm-store .venv __pycache__ .pytest_cache .mypy_cache " +
    ".ruff_cache .tox .nox .gradle .next .nuxt .svelte-kit .turbo .parcel-cache .dart_tool .terraform .cache",
);

/** Folders that usually hold build output, and sometimes source. They are left out only where git ignores them. */
export const BUILD_FOLDERS = names("build dist target out obj coverage vendor venv Pods _build DerivedData");

/** Whether checkpoints cover a path in the project, judging by its name alone. */
export function isCheckpointed(relativePath: string): boolean {
  return !relativePath
    .split(/[\\/]/)
    .some((name) => name === ".." || TOOL_FOLDERS.has(name) || BUILD_FOLDERS.has(name));
}
