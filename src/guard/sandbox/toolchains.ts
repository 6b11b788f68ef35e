// What builds and tests need from the folders that the sandbox hides.
import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { env } from "../../config/env.ts";
import { passesThrough, realPath } from "../paths.ts";

const words = (text: string) => text.trim().split(/\s+/);

/** Where version managers and package managers keep programs, packages and their choice of version. */
const IN_HOME = words(`
  .asdf .tool-versions .proto .nix-profile .config/mise .local/lib .local/include
  .nvm .fnm .volta .bun .deno .nodenv .yarn .pnpm-store .node_modules .nvmrc .node-version
  .pyenv .python-version .rye .virtualenvs .local/pipx .pixi .conda/envs
  miniconda3 anaconda3 miniforge3 mambaforge micromamba
  .cargo .rustup go/pkg .goenv .gvm sdk .config/go
  .sdkman .jdks .jenv .m2 .gradle .ivy2 .sbt .konan .dotnet .nuget/packages Android/Sdk
  .rbenv .rvm .rubies .gem .ruby-version perl5 .luarocks .phpenv
  .ghcup .cabal .stack .opam .mix .hex/packages .julia .juliaup .pub-cache .swiftpm .nimble .elan R .conan2/p
  .gitconfig .gitconfig.local .gitignore .gitignore_global .gitattributes .config/git .editorconfig
  Library/Python Library/pnpm Library/Java Library/Android Library/Developer`);
const IN_DATA = words("mise uv/python uv/tools pipx virtualenvs hatch pdm pypoetry fnm pnpm gem mamba nvm swiftly");
const IN_CACHE = words(
  "pypoetry/virtualenvs node node-gyp yarn Yarn deno ms-playwright puppeteer Cypress pre-commit coursier Coursier bazelisk",
);

/** Variables that move one of those, or name other libraries and certificates. */
const VARIABLES = words(`
  ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR NVM_DIR FNM_DIR VOLTA_HOME BUN_INSTALL DENO_DIR PNPM_HOME COREPACK_HOME
  PLAYWRIGHT_BROWSERS_PATH PYENV_ROOT PYTHONUSERBASE WORKON_HOME PIPX_HOME UV_PYTHON_INSTALL_DIR UV_TOOL_DIR
  UV_PROJECT_ENVIRONMENT VIRTUAL_ENV CONDA_PREFIX MAMBA_ROOT_PREFIX CARGO_HOME RUSTUP_HOME GOROOT GOMODCACHE
  JAVA_HOME SDKMAN_DIR GRADLE_USER_HOME ANDROID_HOME DOTNET_ROOT RBENV_ROOT GEM_HOME GIT_CONFIG_GLOBAL
  SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE`);
const SEARCH_PATHS = words("NODE_PATH PYTHONPATH GEM_PATH LD_LIBRARY_PATH LIBRARY_PATH CPATH PKG_CONFIG_PATH");

const pathsIn = (name: string) => (env[name] ?? "").split(delimiter).filter(isAbsolute);

/** The places that belong to a known tool, and so hold no project. */
export function toolHomes(): string[] {
  const home = homedir();
  const within = (folders: readonly string[], names: readonly string[]) =>
    folders.flatMap((folder) => names.map((name) => join(folder, name)));
  const data = [...pathsIn("XDG_DATA_HOME"), join(home, ".local/share"), join(home, "Library/Application Support")];
  const caches = [...pathsIn("XDG_CACHE_HOME"), join(home, ".cache"), join(home, "Library/Caches")];
  return [
    ...within([home], IN_HOME),
    ...within(data, IN_DATA),
    ...within(caches, IN_CACHE),
    ...within(pathsIn("GOPATH"), ["pkg"]),
    ...VARIABLES.flatMap(pathsIn),
  ];
}

/** The installation that a folder of programs belongs to, unless that also holds the person's own files. */
function installationOf(bin: string): string[] {
  const prefix = dirname(bin);
  const shared = [join(homedir(), ".local"), join(homedir(), "go"), ...pathsIn("GOPATH")].map((path) => realPath(path));
  const isPrefix = ["lib", "libexec", "pkg", "packages"].some((name) => existsSync(join(prefix, name)));
  return basename(bin) === "bin" && isPrefix && !shared.includes(realPath(prefix)) ? [prefix] : [];
}

function linksIn(folder: string): string[] {
  try {
    const entries = readdirSync(folder, { withFileTypes: true });
    return entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => join(folder, name));
  } catch {
    return [];
  }
}

/**
 * The programs on the PATH, with the libraries beside them and what their links lead to. A link in the
 * `project` may be the model's, and opens nothing.
 */
export function programPlaces(project: string): string[] {
  const isForeign = (path: string) => !passesThrough(project, path);
  const bins = [...new Set([dirname(process.execPath), ...pathsIn("PATH")])].filter(isForeign);
  const links = bins.filter((bin) => !/^\/(usr\/)?s?bin$/.test(bin)).flatMap(linksIn);
  const folders = new Set([...bins, ...links.map((link) => dirname(realPath(link)))]);
  const libraries = SEARCH_PATHS.flatMap(pathsIn).filter(isForeign);
  return [...[...folders].flatMap(installationOf), ...libraries, ...bins, ...links];
}
