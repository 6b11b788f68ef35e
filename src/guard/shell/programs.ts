// What common programs do with their arguments. A program that is not here may do anything.
import { statSync } from "node:fs";
import { basename } from "node:path";
import { under } from "../paths.ts";
import { git } from "./git.ts";
import { type Behaviour, type Describe, HERE, type Parsed, parseArgs, type Touch, uses } from "./use.ts";
import { type Arg, nameMatcher } from "./words.ts";

const list = (names: string) => names.split(" ");

/** Long options are many and can be shortened, so only those named here keep a program provably read-only. */
const HARMLESS_OPTIONS = new Set(
  list(
    "--all --color --lines --bytes --number --count --include --exclude --exclude-dir --recursive --line-number " +
      "--ignore-case --regexp --fixed-strings --extended-regexp --word-regexp --invert-match --only-matching --context " +
      "--files --files-with-matches --glob --type --hidden --no-heading --max-count --max-depth --human-readable " +
      "--unified --brief --quiet --reverse --unique --numeric-sort --raw-output --version --help",
  ),
);

function harmless({ options, has }: Parsed, unsafe = ""): boolean {
  return !has(...list(unsafe)) && options.every(({ name }) => !name.startsWith("--") || HARMLESS_OPTIONS.has(name));
}

const orHere = (args: Arg[]) => (args.length > 0 ? args : [HERE]);

/** A program that only looks at its operands, unless it is given one of the `unsafe` options. */
function looker(touch: Touch, valued = "", unsafe = ""): Describe {
  return (args) => {
    const parsed = parseArgs(args, valued);
    const operands = touch === "list" ? orHere(parsed.operands) : parsed.operands;
    return { readOnly: harmless(parsed, unsafe), uses: uses(touch, operands) };
  };
}

function searcher(valued: string, unsafe: string, alwaysDeep = false): Describe {
  return (args) => {
    const parsed = parseArgs(args, `-e -f -m -A -B -C --regexp --context --max-count ${valued}`);
    const paths = parsed.operands.slice(parsed.has("-e", "-f", "--regexp", "--files") ? 0 : 1);
    const deep = alwaysDeep || parsed.has("-r", "-R", "-d", "--recursive");
    const read = [
      ...uses("read", parsed.values("-f")),
      ...(deep ? uses("search", orHere(paths)) : uses("read", paths)),
    ];
    return { readOnly: harmless(parsed, unsafe), uses: read };
  };
}

const grep = searcher("-d -D --include --exclude --exclude-dir", "-R -S");

const sed: Describe = (args) => {
  const parsed = parseArgs(args, "-e -f --expression --file");
  const given = parsed.values("-e", "-f", "--expression", "--file");
  const scripts = given.length > 0 ? given : parsed.operands.slice(0, 1);
  const files = parsed.operands.slice(given.length > 0 ? 0 : 1).filter(({ text }) => text);
  if (parsed.has("-i", "-I", "--in-place")) return { uses: uses("write", files) };
  // sed can also write files and run programs; these scripts only print lines or substitute in them.
  const prints = /^((\d+|\$|\/[^/\\[\n]*\/)(,(\d+|\$|\/[^/\\[\n]*\/))?[pdq]|s\/[^/\\[\n]*\/[^/\\\n]*\/[gip]*)$/;
  return {
    readOnly: harmless(parsed, "-f") && scripts.every(({ text }) => prints.test(text)),
    uses: uses("read", files),
  };
};

/** For a program whose first operand is its own script. */
function scripted(valued: string): Describe {
  return (args) => ({ uses: uses("read", parseArgs(args, valued).operands.slice(1)) });
}

function changer(touch: Touch, valued = "", skipped = 0): Describe {
  return (args) => ({ uses: uses(touch, parseArgs(args, valued).operands.slice(skipped)) });
}

/** cp, mv and ln. Into a folder, what is written is each source's name in it. */
function copier(source: Touch): Describe {
  return (args, folders) => {
    const { operands, values } = parseArgs(args, "-t -S --target-directory");
    const target = values("-t", "--target-directory")[0] ?? operands.pop() ?? HERE;
    const written = folders.some((folder) => isFolder(under(folder, target.text)))
      ? operands.map(({ text }) => ({ ...target, text: `${target.text}/${basename(text)}` }))
      : [target];
    return { uses: [...uses(source, operands), ...uses("write", written)] };
  };
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

const find: Describe = (all) => {
  const args = all.filter(({ text }) => !/^-[HLP]$/.test(text));
  const words = args.map(({ text }) => text);
  const firstTest = words.findIndex((word) => /^[-(!]/.test(word));
  const starts = orHere(firstTest < 0 ? args : args.slice(0, firstTest));
  const after = (test: RegExp) => args.filter((_, at) => test.test(words[at - 1] ?? ""));

  const runs: Arg[][] = [];
  for (let at = 0; at < words.length; at++) {
    if (!/^-(exec|ok)(dir)?$/.test(words[at] ?? "")) continue;
    const command: Arg[] = [];
    while (++at < words.length && !/^[;+]$/.test(words[at] ?? "")) command.push(args[at] as Arg);
    runs.push(command);
  }
  const removes = ([name]: Arg[]) => /^(rm|unlink|shred)$/.test(basename(name?.text ?? ""));
  // What is removed is judged below; any other command gets paths that cannot be known.
  const filled = runs.map((run) =>
    removes(run)
      ? run.filter(({ text }) => text !== "{}")
      : run.map((arg) => ({ ...arg, known: arg.known && !arg.text.includes("{}") })),
  );

  const deletes = words.includes("-delete") || runs.some(removes);
  const names = after(/^-i?name$/);
  const narrowed = names.length > after(/^-or?$/).length && !words.some((word) => /^(!|-not|-prune|,)$/.test(word));
  const tests = names.map(({ text, known }) => nameMatcher(known ? text : "*", { dot: true, nocase: true }));
  const only = narrowed ? (name: string) => tests.some((test) => test(name)) : undefined;
  const written = after(/^-(fprint[0f]?|fls)$/);
  return {
    readOnly: !deletes && written.length === 0 && !words.includes("-files0-from"),
    uses: [
      ...starts.map((arg) => ({ touch: deletes ? "delete" : "list", arg, only }) as const),
      ...uses("write", written),
    ],
    runs: filled,
  };
};

/** A program that runs the rest of its line, after its own options and `skipped` operands. */
function wrapper(valued = "", skipped = 0, unsafe = ""): Describe {
  return (args) => {
    const parsed = parseArgs(args, valued, true);
    return { readOnly: harmless(parsed, unsafe), runs: [parsed.operands.slice(skipped)] };
  };
}

const env: Describe = (args) => {
  const { operands, options, has } = parseArgs(args, "-u -C -S --unset --chdir --split-string", true);
  if (has("-C", "-S", "--chdir", "--split-string")) return { doubt: "satyrn cannot tell what env will run, or where" };
  const start = operands.findIndex(({ text }) => text !== "-" && !text.includes("="));
  return { readOnly: start === 0 && options.length === 0, runs: start < 0 ? [] : [operands.slice(start)] };
};

const xargs: Describe = (args) => {
  const { operands, values } = parseArgs(args, "-a -d -E -I -L -n -P -s --max-args --max-procs --delimiter", true);
  const hole = values("-I")[0]?.text ?? "{}";
  const command = operands.map((arg) => ({ ...arg, known: arg.known && !arg.text.includes(hole) }));
  return { runs: command.length > 0 ? [[...command, { text: "(its input)", known: false }]] : [] };
};

const shell: Describe = (args) => {
  const parsed = parseArgs(args, "-o -O --rcfile --init-file", true);
  const [first] = parsed.operands;
  if (parsed.has("-c")) return { readOnly: parsed.options.every(({ name }) => /^-[celux]$/.test(name)), script: first };
  if (parsed.has("--version", "-n")) return {};
  return { runsInput: parsed.has("-s") || !first || first.text === "-" || /^(<\(|\/dev\/)/.test(first.text) };
};

const joined = (args: Arg[]): Arg => ({
  text: args.map(({ text }) => text).join(" "),
  known: args.every(({ known }) => known),
});

const each = (names: string, describe: Describe) => list(names).map((name) => [name, describe] as const);

const PROGRAMS = new Map<string, Describe>([
  ...each("echo true false : pwd whoami id uname nproc basename dirname seq sleep tr which type exit", () => ({
    readOnly: true,
  })),
  // These builtins can be made to assign to a variable, and an array index in its name is run as code.
  [
    "printf",
    ([format]) => ({ readOnly: !!format?.known && !format.text.startsWith("-") && !/%[^a-z%]*l*n/.test(format.text) }),
  ],
  ...each("test [", (args) => ({ readOnly: args.every(({ text, known }) => known && !/^-[vR]$/.test(text)) })),
  ["date", (args) => ({ readOnly: args.every(({ text }) => /^(\+|-u$|-I)/.test(text)) })],
  ...each("ls stat realpath readlink df", looker("list")),
  ["du", looker("list", "-d --max-depth", "-X")],
  ["tree", looker("list", "-L -I -P", "-o -R -H")],
  ...each("cat tac wc nl od rev comm cmp paste", looker("read")),
  ...each("md5sum sha1sum sha256sum shasum", looker("read", "", "-c")),
  ...each("head tail", looker("read", "-n -c --lines --bytes")),
  ["cut", looker("read", "-d -f -c -b")],
  ["file", looker("read", "", "-C -f -m -z -Z")],
  ["sort", looker("read", "-k -t", "-o -T")],
  ["uniq", (args) => (parseArgs(args).operands.length > 1 ? {} : looker("read")(args, []))],
  // Given folders, diff reads through the links in them.
  [
    "diff",
    (args, folders) => ({
      ...looker("read", "-U", "-X -l")(args, folders),
      ...(folders.some((folder) => args.some(({ text }) => isFolder(under(folder, text)))) && { readOnly: false }),
    }),
  ],
  ...each("less more base64 xxd hexdump strings", changer("read")),
  ...each("grep egrep fgrep", grep),
  ["rg", searcher("-g -t -T -r -M -j -d -E --glob --type --max-depth", "-L -z", true)],
  ["sed", sed],
  ...each("awk gawk", scripted("-F -v")),
  ["jq", scripted("")],
  ...each("source .", ([file = HERE]) =>
    file.text.startsWith("<(") ? { runsInput: true } : { uses: uses("read", [file]) },
  ),
  ["find", find],
  ["git", git],
  ...each("rm unlink shred rimraf", changer("delete")),
  ["truncate", changer("delete", "-s -r --size")],
  ...each("tee rmdir", changer("write")),
  ["touch", changer("write", "-d -t -r")],
  ["mkdir", changer("write", "-m")],
  ...each("chmod chown chgrp", changer("write", "", 1)),
  ["cp", copier("read")],
  ["mv", copier("move")],
  ["ln", copier("list")],
  [
    "dd",
    (args) => ({
      uses: args
        .filter(({ text }) => /^[io]f=/.test(text))
        .flatMap((arg) => uses(arg.text[0] === "i" ? "read" : "write", [{ ...arg, text: arg.text.slice(3) }])),
    }),
  ],
  [
    "rsync",
    (args) => ({
      uses: args.some(({ text }) => text.startsWith("--del")) ? uses("delete", parseArgs(args).operands.slice(-1)) : [],
    }),
  ],
  ["timeout", wrapper("-s -k --signal --kill-after", 1)],
  ["nice", wrapper("-n")],
  ["time", wrapper("-f -o", 0, "-o")],
  ["stdbuf", wrapper("-i -o -e")],
  ["exec", wrapper("-a", 0, "-a")],
  ["builtin", wrapper()],
  ["command", (args) => (/^-[vV]$/.test(args[0]?.text ?? "") ? { readOnly: true } : wrapper()(args, []))],
  ...each("nohup setsid busybox npx", (args) => ({ runs: [parseArgs(args, "", true).operands] })),
  ...each("sudo doas", (args) => ({
    runs: [parseArgs(args, "-u -g -C -p", true).operands],
    doubt: "it asks for another user's rights",
  })),
  ["env", env],
  ["xargs", xargs],
  ...each("sh bash dash zsh ksh", shell),
  ["eval", (args) => ({ script: joined(args) })],
  ["watch", (args) => ({ script: joined(parseArgs(args, "-n", true).operands) })],
  ["trap", (args) => ({ script: parseArgs(args, "", true).operands[0] })],
]);

export function behaviourOf(program: string, args: Arg[], folders: readonly string[]): Behaviour {
  const name = basename(program);
  const behaviour = PROGRAMS.get(name)?.(args, folders) ?? {};
  // A script in the project can have any name, and an argument that is not known can be any option.
  const genuine = program === name || /^\/(usr\/)?bin\/[^/]+$/.test(program);
  const certain = name === "echo" || args.every(({ known }) => known);
  return { ...behaviour, readOnly: behaviour.readOnly && genuine && certain };
}
