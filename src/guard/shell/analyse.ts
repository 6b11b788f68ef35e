// Takes a command line apart into every program that it would run, and the paths that each would touch.
import { basename, resolve } from "node:path";
import { type Assignment, type Command, forEachChild, parse, type Redirect, type SyntaxNode } from "unbash";
import { shellQuote } from "../../base/family.ts";
import { under } from "../paths.ts";
import { behaviourOf, isFolder } from "./programs.ts";
import { parseArgs, type Touch, type Use, uses } from "./use.ts";
import { type Arg, expand } from "./words.ts";

export interface Touched {
  touch: Touch;
  /** Absolute, with links not yet resolved; undefined when it cannot be known. */
  path: string | undefined;
  only?: Use["only"];
}

/** One program with its arguments, one redirection, or one piece of syntax that is more than a plain list. */
export interface Part {
  /** As an allow rule must match it. */
  text: string;
  /** Other ways to write it, which deny and ask rules also match. */
  spellings: string[];
  /** The program and its arguments; empty for what is no program. */
  args: Arg[];
  readOnly: boolean;
  touched: Touched[];
  changesGit?: boolean;
}

export interface Analysis {
  parts: Part[];
  /** What was not understood, or always needs the person's word. */
  doubts: string[];
}

const LONGEST_COMMAND = 1_000_000;
const MOST_PARTS = 2000;
const MOST_ARGS = 50_000;
const DEEPEST = 100;

/** Syntax that can set variables or evaluate text as code, so that no proof of harmlessness covers it. */
const CLEVER =
  /^(Arithmetic(Expansion|Command|For)|TestCommand|Function|Coproc|Select|For|While|FileDescriptorVariable)$/;
const BRANCHES = /^(If|Elif|Case|CaseItem|For|ArithmeticFor|While|Select|Function)$/;
const SUBSHELLS = /^(Subshell|CommandExpansion|ProcessSubstitution|ArithmeticCommandExpansion)$/;
const DEVICES = /^\/dev\/(null|zero|u?random|std(in|out|err)|fd\/\d)$/;
/** Builtins that give a variable a value that the command line does not show. */
const SETTERS = /^(read|mapfile|readarray|getopts|unset|printf|let)$/;

class TooMuch extends Error {}

const written = (args: readonly Arg[]) => args.map(({ text, known }) => (known ? shellQuote(text) : text)).join(" ");
const union = (...lists: (readonly string[])[]) =>
  lists.some((list) => list.length === 0) ? [] : [...new Set(lists.flat())];

class Walk implements Analysis {
  readonly parts: Part[] = [];
  readonly doubts: string[] = [];
  readonly variables = new Map<string, readonly string[] | undefined>();
  private depth = 0;
  private args = 0;

  /** Nested code is read again at each level, so `characters` bounds the sum of all the levels. */
  constructor(
    public folders: readonly string[],
    private characters: number,
  ) {}

  visit = (node: SyntaxNode): void => {
    if (node.type === "Script") this.characters -= node.end - node.pos;
    if (this.characters < 0) throw new TooMuch();
    if (++this.depth > DEEPEST || this.parts.length > MOST_PARTS || this.folders.length > 16) throw new TooMuch();
    const before = this.folders;
    if (CLEVER.test(node.type) || (node.type === "ParameterExpansion" && !/^\$\{\w+\}$/.test(node.text))) {
      this.add({ text: "shell logic" });
    }
    this.enter(node);
    const forked =
      (node.type === "Pipeline" && node.commands.length > 1) || (node.type === "Statement" && node.background);
    if (forked || SUBSHELLS.test(node.type)) this.folders = before;
    else if (BRANCHES.test(node.type)) this.folders = union(before, this.folders);
    this.depth--;
  };

  private enter(node: SyntaxNode): void {
    if (node.type === "Script" && node.errors?.[0])
      this.doubts.push(`it is not valid shell: ${node.errors[0].message}`);
    if ("script" in node && !node.script) this.doubts.push("a substitution in it could not be read");
    if (node.type === "For")
      this.assign(
        node.name.value,
        node.wordlist?.flatMap((word) => expand(word, this)),
      );
    if (node.type === "Redirect") this.redirect(node);

    if (node.type === "AndOr") this.chain(node.commands, node.operators);
    else if (node.type === "Redirected") [...node.redirects, node.command].forEach(this.visit);
    else if (node.type === "Pipeline" && node.commands.length > 1) this.apart(node.commands);
    else if (node.type === "If" && node.else) this.chain([node.clause, node.then, ...node.elif, node.else], []);
    else forEachChild(node, this.visit);

    if (node.type === "Command") this.command(node);
  }

  /** Each link after the first may be skipped, and only one after && can rely on the link before it. */
  private chain(links: readonly SyntaxNode[], operators: readonly string[]): void {
    const reached: (readonly string[])[] = [];
    for (const [at, link] of links.entries()) {
      if (at > 0 && (operators[at - 1] !== "&&" || operators[at - 2] === "||")) this.folders = union(...reached);
      this.visit(link);
      if (reached.at(-1) !== this.folders) reached.push(this.folders);
    }
    this.folders = union(...reached);
  }

  private apart(nodes: readonly SyntaxNode[]): void {
    const before = this.folders;
    for (const node of nodes) {
      this.visit(node);
      this.folders = before;
    }
  }

  private add(part: Partial<Part> & { text: string }): void {
    this.parts.push({ spellings: [], args: [], readOnly: false, touched: [], ...part });
  }

  private locate(list: readonly Use[]): Touched[] {
    return list.flatMap(({ touch, arg, only }): Touched[] => {
      if (arg.known && DEVICES.test(arg.text)) return [];
      const folders = arg.text.startsWith("/") ? ["/"] : this.folders;
      if (!arg.known || folders.length === 0) return [{ touch, path: undefined }];
      return folders.map((folder) => ({ touch, only, path: under(folder, arg.text) }));
    });
  }

  /** An assignment may be skipped, so a variable keeps its earlier values too. */
  private assign(name: string, values: readonly Arg[] | undefined): void {
    const earlier = this.variables.has(name) ? this.variables.get(name) : [];
    const known = earlier && values?.every((value) => value.known);
    this.variables.set(name, known ? [...new Set([...earlier, ...(values ?? []).map(({ text }) => text)])] : undefined);
  }

  private assignment({ name, value, append, index }: Assignment): void {
    this.assign(
      name,
      value.type === "Word" && !append && !index && !/[*?[]/.test(value.text) ? expand(value, this) : undefined,
    );
  }

  private redirect({ operator, target }: Redirect): void {
    if (!target || (operator.endsWith("&") && /^(\d+-?|-)$/.test(target.text))) return;
    const args = expand(target, this);
    const touched = this.locate(uses(operator === "<" ? "read" : "write", args));
    const readOnly = touched.every(({ touch, path }) => touch === "read" && path && !path.startsWith("/dev/"));
    if (touched.length > 0) this.add({ text: `${operator} ${written(args)}`, readOnly, touched });
  }

  private command(node: Command): void {
    const words = node.name ? [node.name, ...node.args] : [];
    const args = words.flatMap((word) =>
      word.type === "Word" ? expand(word, this) : { text: word.text, known: false },
    );
    const settings = node.prefix.filter((item) => item.type === "Assignment");
    for (const item of node.name ? node.args : settings) if (item.type === "Assignment") this.assignment(item);
    const prefix = settings.map(({ text }) => text).join(" ");
    if (!node.name) {
      if (prefix) this.add({ text: prefix });
      return;
    }
    // A variable with several possible values gives several programs, which would pass for one and its arguments.
    const names = node.name.text.includes("$") ? expand(node.name, this).length : 1;
    if (names > 1) this.doubts.push(`satyrn cannot tell which program ${node.name.text} is`);
    this.run(args, prefix, this.inputOf(node));
  }

  private inputOf({ redirects }: Command): Arg | undefined {
    const input = redirects.findLast(({ operator }) => operator.startsWith("<"));
    if (input?.type === "HereDoc")
      return { text: input.body.text, known: !!input.delimiter?.quoted || !/[$`\\]/.test(input.body.text) };
    return input?.type === "HereString" && input.target ? expand(input.target, this)[0] : undefined;
  }

  private run(args: Arg[], prefix: string, input: Arg | undefined): void {
    const [program, ...rest] = args;
    if (!program) return;
    this.args += args.length;
    if (++this.depth > DEEPEST || this.args > MOST_ARGS) throw new TooMuch();
    if (!program.known) this.doubts.push(`satyrn cannot tell which program ${program.text} is`);
    if (SETTERS.test(program.text)) for (const { text } of rest) if (/^\w+$/.test(text)) this.assign(text, undefined);
    const behaviour = /^(cd|pushd|popd)$/.test(program.text)
      ? this.changeFolder(program.text, rest)
      : behaviourOf(program.text, rest, this.folders);
    const name = { text: basename(program.text), known: program.known };
    this.add({
      text: `${prefix} ${written(args)}`.trim(),
      spellings: [rest, behaviour.plainly ?? rest].map((words) => [name, ...words].map(({ text }) => text).join(" ")),
      args,
      readOnly: !prefix && !!behaviour.readOnly && this.folders.length > 0,
      touched: this.locate(behaviour.uses ?? []),
      changesGit: behaviour.changesGit,
    });
    if (behaviour.doubt) this.doubts.push(behaviour.doubt);
    for (const inner of behaviour.runs ?? []) this.run(inner, "", input);
    if (behaviour.script || behaviour.runsInput) this.script(behaviour.script ?? input, name.text);
    this.depth--;
  }

  private script(source: Arg | undefined, runner: string): void {
    const before = this.folders;
    if (source?.known) this.visit(parse(source.text));
    else this.doubts.push(`satyrn cannot tell what ${runner} will run`);
    if (runner !== "eval") this.folders = before;
  }

  private changeFolder(builtin: string, args: Arg[]): ReturnType<typeof behaviourOf> {
    const [target, ...more] = parseArgs(args).operands;
    const followed = builtin !== "popd" && target?.known && more.length === 0 && !/^([-+]\d*)$/.test(target.text);
    const next = followed ? this.folders.map((folder) => resolve(folder, target.text)) : [];
    const made = (folder: string) =>
      this.parts.some(
        ({ args, touched }) => args[0]?.text === "mkdir" && touched.some(({ path }) => resolve(path ?? "") === folder),
      );
    // When cd fails, what follows it runs where the shell already was.
    this.folders = next.every((folder) => isFolder(folder) || made(folder)) ? next : union(this.folders, next);
    return { readOnly: builtin === "cd" && args.length === 1 };
  }
}

export function analyse(command: string, folder: string): Analysis {
  const walk = new Walk([folder], 3 * command.length + 20_000);
  try {
    if (command.length > LONGEST_COMMAND) throw new TooMuch();
    walk.visit(parse(command));
  } catch (error) {
    walk.doubts.push(
      error instanceof TooMuch ? "it is too long or too deeply nested to judge" : "it could not be read",
    );
  }
  return { parts: walk.parts, doubts: walk.doubts };
}
