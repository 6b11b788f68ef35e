// The rulings on single paths, addresses and tools, which those on commands are made of too.
import { relative, resolve, sep } from "node:path";
import { isInside } from "../base/files.ts";
import type { Mode } from "../config/choices.ts";
import { repositoryRoot, runtimePath } from "../config/paths.ts";
import { gitFolders, PROTECTED, realPath } from "./paths.ts";
import {
  fits,
  literalGlob,
  type Matcher,
  PATH_TOOLS,
  pathMatcher,
  type Rules,
  urlMatcher,
  type Verdict,
} from "./rules.ts";
import { isSecretPath } from "./secrets.ts";

export interface Finding {
  verdict: Verdict;
  reason: string;
  /** The rule that would allow it from now on. */
  remember?: string;
  /** The sandbox would stop it. */
  outside?: boolean;
  /** A path outside the project that the sandbox must show, if the command runs. */
  shows?: string;
  /** The part of a command that it is about. */
  part?: string;
}

export class Policy {
  readonly root: string;
  /** Where the protected names lead, which may be anywhere. */
  private readonly protectedPlaces: string[];
  private readonly runtime = realPath(runtimePath());

  constructor(
    readonly folder: string,
    public mode: Mode,
    private readonly rules: Rules,
    private readonly readable: readonly string[],
  ) {
    this.root = repositoryRoot(folder);
    this.protectedPlaces = [...gitFolders(this.root), ...PROTECTED.map((name) => realPath(resolve(folder, name)))];
  }

  get changesNothing(): boolean {
    return this.mode === "plan" || this.mode === "read-only";
  }

  shown(path: string): string {
    return isInside(this.folder, path) ? relative(this.folder, path) || "." : path;
  }

  byRule(tools: readonly string[], matches: Matcher): Finding | undefined {
    const rule = this.rules.find(tools, matches);
    const does = { allow: "allows", ask: "asks about", deny: "forbids" };
    return rule && { verdict: rule.verdict, reason: `the rule ${rule.text} ${does[rule.verdict]} it` };
  }

  pathRule(kind: "read" | "write", named: string, real: string): Finding | undefined {
    return this.byRule(PATH_TOOLS[kind], pathMatcher(named, real, [this.root, this.folder]));
  }

  /** A run's own worktree may lie in .runtime. */
  private isRuntime(path: string): boolean {
    return isInside(this.runtime, path) && !(isInside(this.runtime, this.folder) && isInside(this.folder, path));
  }

  private isProtected(path: string): boolean {
    // Most disks on macOS and Windows ignore case, and Windows ignores a dot or a space at the end.
    const names = relative(this.root, path).toLowerCase().split(sep);
    const named = names.some((name) => PROTECTED.includes(name.replace(/[. ]+$/, "")));
    return named || this.protectedPlaces.some((place) => isInside(place, path));
  }

  path(kind: "read" | "write", named: string, real = realPath(named)): Finding {
    const shown = this.shown(real);
    const rule = this.pathRule(kind, named, real);
    if (rule?.verdict === "deny") return rule;
    if (this.mode === "full") return rule ?? { verdict: "allow", reason: "full mode allows all" };
    if (kind === "write" && this.changesNothing)
      return { verdict: "deny", reason: `${this.mode} mode changes nothing` };
    if (kind === "read" && this.readable.some((place) => isInside(place, real))) {
      return { verdict: "allow", reason: `${shown} is set aside for the model to read` };
    }
    if (this.isRuntime(real)) return { verdict: "deny", reason: `${shown} is one of satyrn's own files` };
    if (isSecretPath(real) || isSecretPath(resolve(named))) {
      return { verdict: "ask", reason: `${this.shown(resolve(named))} may hold secrets`, outside: true };
    }
    if (kind === "write" && (this.isProtected(real) || this.isProtected(resolve(named)))) {
      return { verdict: "ask", reason: `${shown} is protected: programs are run from it`, outside: true };
    }
    const inside = isInside(this.folder, real);
    const outside = kind === "write" && !inside;
    if (rule) return { ...rule, outside };
    const remember = `${kind}(${literalGlob(real)})`;
    if (!inside) return { verdict: "ask", reason: `${shown} is outside the project`, remember, outside };
    if (kind === "write" && this.mode === "ask")
      return { verdict: "ask", reason: "ask mode asks before a change", remember };
    return { verdict: "allow", reason: `${shown} is in the project` };
  }

  network(tool: string, url: string): Finding {
    const rule = this.byRule([tool, "fetch"], urlMatcher(url));
    if (rule || this.mode === "full") return rule ?? { verdict: "allow", reason: "full mode allows all" };
    const host = URL.canParse(url) ? new URL(url).host : "";
    return { verdict: "ask", reason: `it reaches ${host || url}`, remember: host ? `fetch(${host})` : undefined };
  }

  opaque(tool: string, name: string): Finding {
    const rule = this.byRule([tool, name], (pattern) => fits(pattern, name));
    if (this.mode === "full") return rule ?? { verdict: "allow", reason: "full mode allows all" };
    const reason = `satyrn cannot see what ${name} does`;
    if (!this.changesNothing)
      return rule ?? { verdict: "ask", reason, remember: name === tool ? tool : `${tool}(${name})` };
    return rule?.verdict === "deny"
      ? rule
      : { verdict: "ask", reason: `${reason}, and ${this.mode} mode changes nothing` };
  }
}
