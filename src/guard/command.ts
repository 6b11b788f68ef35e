// The ruling on a command line: every part of it, and every path that a part touches.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { shellQuote } from "../base/family.ts";
import { isInside } from "../base/files.ts";
import { repositoryRoot, runtimePath } from "../config/paths.ts";
import { firstLoss } from "./losses.ts";
import { realPath, under } from "./paths.ts";
import type { Finding, Policy } from "./policy.ts";
import { commandMatcher, type Withheld } from "./rules.ts";
import { maybeTracked } from "./sandbox/git-index.ts";
import { TEMP_FOLDERS } from "./sandbox/layout.ts";
import { type Found, Scanner } from "./sandbox/scan.ts";
import { toolHomes } from "./sandbox/toolchains.ts";
import { isSecretPath } from "./secrets.ts";
import { analyse, type Part, type Touched } from "./shell/analyse.ts";

export interface Walls {
  /** Why the command would run outside the sandbox; undefined when it would run inside. */
  unconfined: string | undefined;
  /** It failed inside, and is to run again outside. */
  retry: boolean;
  /** What the settings open in the sandbox. */
  writable: readonly string[];
  readable: readonly string[];
  withheld: Withheld;
}

const SYSTEM = /^\/(usr|s?bin|lib\w*|etc|opt|proc|sys|dev|nix|System|Library|private\/etc)(\/|$)/;
const isInstalled = (path: string) => SYSTEM.test(path) || toolHomes().some((home) => isInside(home, path));
const CHANGES = ["write", "move", "delete"];

/** Programs whose first argument says what they do, so that a rule can cover that and no more. */
const WITH_SUBCOMMANDS = /^(git|npm|pnpm|yarn|cargo|go|dotnet|mvn|gradle|make|pip3?|poetry|bundle)$/;
const RUNS_ANYTHING = /^(run|exec|x|dlx|config|submodule|bisect|rebase|filter-branch|reset|checkout|restore|clean)$/;

function narrowRule({ args, text }: Part, tool: string): string | undefined {
  if (args.length === 0 || text.includes("*") || text.includes("\n") || args.some(({ known }) => !known))
    return undefined;
  const [program = "", verb = ""] = args.map((arg) => shellQuote(arg.text));
  const general = WITH_SUBCOMMANDS.test(program) && /^[a-z][\w-]*$/.test(verb) && !RUNS_ANYTHING.test(verb);
  return general && text.startsWith(`${program} `) ? `${tool}(${program} ${verb} *)` : `${tool}(${text})`;
}

function withheldUnder(path: string, rules: Withheld): Found {
  const found = new Scanner(rules).search([path], realPath(runtimePath()));
  const named = rules.paths.filter((place) => isInside(path, place) && existsSync(place));
  return { ...found, withheld: [...found.withheld, ...named] };
}

/** A secret or withheld file that a search of `path` would print; for `history`, only one that git tracks. */
function secretUnder(path: string, history: boolean, rules: Withheld): string | undefined {
  const runtime = realPath(runtimePath());
  if (!history && isInside(path, runtime)) return runtime;
  const { secrets, withheld } = withheldUnder(history ? repositoryRoot(path) : path, rules);
  const all = [...withheld, ...secrets];
  return (history ? maybeTracked(path, all) : all)[0];
}

class CommandJudge {
  private readonly confined: boolean;

  constructor(
    private readonly policy: Policy,
    private readonly walls: Walls,
  ) {
    this.confined = walls.unconfined === undefined;
  }

  /** A path that the sandbox leaves to the command: in its private temp folder, or opened by the settings. */
  private isOwn(path: string): boolean {
    if (!this.confined || isInside(this.policy.root, path)) return false;
    return [...TEMP_FOLDERS, ...this.walls.writable].some((place) => isInside(place, path));
  }

  private reading(named: string, { touch }: Touched): Finding[] {
    const real = realPath(named);
    const rule = touch === "list" ? undefined : this.policy.pathRule("read", named, real);
    if (rule && rule.verdict !== "allow") return [{ ...rule, outside: rule.verdict === "ask" }];
    if (touch === "list" && (this.confined || isInside(this.policy.folder, real))) return [];
    const finding = this.policy.path("read", named, real);
    const secret = isSecretPath(real) || isSecretPath(named);
    if (secret && !existsSync(real)) return [];
    const isOpen = () =>
      isInstalled(real) || this.isOwn(real) || this.walls.readable.some((place) => isInside(place, real));
    if (this.confined && !secret && finding.verdict === "ask" && isOpen()) return [];
    const deep = !this.confined && finding.verdict === "allow" && (touch === "search" || touch === "history");
    const reached = deep && this.policy.mode !== "full" && secretUnder(real, touch === "history", this.walls.withheld);
    if (reached) return [{ verdict: "ask", reason: `it would read ${this.policy.shown(reached)}` }];
    return [isInside(this.policy.root, real) ? finding : { ...finding, shows: real }];
  }

  private changing(named: string, touched: Touched): Finding[] {
    // rm and mv act on a link itself, unless a slash follows it.
    const itself = touched.touch !== "write" && !/\/\.{0,2}$/.test(named);
    const real = itself ? join(realPath(dirname(named)), basename(named)) : realPath(named);
    if (this.isOwn(real) && !isInside(real, this.policy.root)) return [];
    const finding = this.policy.path("write", named, real);
    const checked = this.policy.mode !== "full" && touched.touch !== "move" && isInside(this.policy.folder, real);
    const lost = checked && firstLoss(this.policy.folder, real, touched);
    return lost ? [finding, { verdict: "ask", reason: `undo could not bring back ${lost}` }] : [finding];
  }

  private printing(named: string): Finding[] {
    const [root, rules] = [repositoryRoot(realPath(named)), this.walls.withheld];
    const [stored] = rules.isEmpty ? [] : maybeTracked(root, withheldUnder(root, rules).withheld);
    return stored ? this.doubt(`git could print ${this.policy.shown(stored)}, which a rule keeps from being read`) : [];
  }

  private touching(touched: Touched): Finding[] {
    if (touched.touch === "commits") return this.printing(touched.path ?? this.policy.folder);
    const changes = CHANGES.includes(touched.touch);
    if (touched.path) return changes ? this.changing(touched.path, touched) : this.reading(touched.path, touched);
    const risky = touched.touch === "delete" || (changes && !this.confined);
    return risky ? this.doubt(`satyrn cannot tell what it would ${touched.touch}`) : [];
  }

  doubt(reason: string): Finding[] {
    return this.policy.mode === "full" ? [] : [{ verdict: "ask", reason }];
  }

  private program(part: Part): Finding {
    const { policy, walls } = this;
    const matches = commandMatcher(part.text, part.spellings);
    const rule = policy.byRule(this.confined ? ["bash"] : ["bash", "outside"], matches);
    if (rule?.verdict === "deny") return rule;
    if (policy.mode === "full") return rule ?? { verdict: "allow", reason: "full mode allows all" };
    const leaves = !!part.changesGit && !part.touched.every(({ path }) => path && this.isOwn(realPath(path)));
    if (policy.changesNothing && !part.readOnly && (leaves || !this.confined)) {
      return { verdict: "deny", reason: `${policy.mode} mode changes nothing, and \`${part.text}\` might` };
    }
    if (rule?.verdict === "ask") return { ...rule, outside: leaves };
    if (part.readOnly) return { verdict: "allow", reason: "it only reads" };
    if (rule && (!walls.retry || policy.byRule(["outside"], matches))) return { ...rule, outside: leaves };

    const remember = narrowRule(part, walls.retry ? "outside" : "bash");
    if (leaves) return { verdict: "ask", reason: "it changes the git repository", remember, outside: true };
    if (walls.unconfined) return { verdict: "ask", reason: walls.unconfined, remember };
    if (policy.mode === "ask") return { verdict: "ask", reason: "ask mode asks before a change", remember };
    return { verdict: "allow", reason: "it runs in the sandbox" };
  }

  /** Outside the sandbox, nothing hides a secret file from a program that satyrn does not know. */
  private mentioned({ args, readOnly }: Part): Touched[] {
    if (this.confined || readOnly) return [];
    const paths = args.map(({ text }) => under(this.policy.folder, text.replace(/^[^=@]*[=@]/, "")));
    return paths
      .filter((path) => existsSync(path) && isSecretPath(realPath(path)))
      .map((path) => ({ touch: "read", path }));
  }

  /** A deny rule must not be escaped by an argument that is filled in later. */
  private evasive({ args, spellings }: Part): Finding[] {
    const hole = args.findIndex(({ known }) => !known);
    if (hole < 1) return [];
    const start = `${spellings[0]?.split(" ", hole).join(" ")} `;
    const rule = this.policy.byRule(["bash"], (pattern, strict) => strict && pattern.startsWith(start));
    return rule && rule.verdict !== "allow" ? [{ verdict: "ask", reason: `it may be that ${rule.reason}` }] : [];
  }

  part(part: Part): Finding[] {
    // What is moved out of the project is as good as deleted: the private temp folder does not last.
    const kept = ({ touch, path }: Touched) =>
      touch !== "write" || (!!path && isInside(this.policy.folder, realPath(path)));
    const moves = part.touched.some(({ touch }) => touch === "move") && !part.touched.every(kept) ? "delete" : "move";
    const own = part.touched.map((each): Touched => (each.touch === "move" ? { ...each, touch: moves } : each));
    const touched = [...own, ...this.mentioned(part)];
    const paths = touched.flatMap((each) => this.touching(each));
    const program = this.program(part);
    // In ask mode, the question about a program covers the files in the project that it changes.
    const covered = ({ verdict, remember, outside }: Finding) =>
      part.args.length > 0 && verdict === "ask" && remember?.startsWith("write(") && !outside;
    const found = [program, ...paths.filter((finding) => !covered(finding)), ...this.evasive(part)];
    return found.map((finding) => ({ ...finding, part: part.text }));
  }
}

/** The findings on a command, and whether it would run in the sandbox. */
export function judgeCommand(
  command: string,
  policy: Policy,
  walls: Walls,
): { findings: Finding[]; sandboxed: boolean } {
  const { parts, doubts } = analyse(command, policy.folder);
  const within = (walls: Walls) => {
    const judge = new CommandJudge(policy, walls);
    return [...doubts.flatMap((doubt) => judge.doubt(doubt)), ...parts.flatMap((part) => judge.part(part))];
  };
  const findings = within(walls);
  if (walls.retry && parts.every(({ readOnly }) => readOnly))
    findings.push({ verdict: "ask", reason: walls.unconfined ?? "" });
  if (walls.unconfined || !findings.some(({ outside }) => outside)) return { findings, sandboxed: !walls.unconfined };

  // One part needs to leave the sandbox, and takes the others with it.
  const unconfined = "it would run outside the sandbox";
  const outside = within({ ...walls, unconfined });
  const asked = outside.find(({ verdict }) => verdict === "ask");
  return {
    findings: asked ? [...outside, { ...asked, reason: unconfined, part: undefined }] : outside,
    sandboxed: false,
  };
}
