import { symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratch } from "../support/cli.ts";
import { git, guardFor, repository } from "./support.ts";

// These tests only ask for rulings: no command in this file is run.
const folder = repository({
  ".gitignore": ".env\nnode_modules\ndata\n",
  ".env": "TOKEN=1",
  ".env.example": "TOKEN=",
  "a.txt": "a",
  "src/b.py": "",
  "src/__pycache__/b.pyc": "",
  "node_modules/c/index.js": "",
  "data/huge.bin": "",
});
truncateSync(join(folder, "data/huge.bin"), 100e6);
symlinkSync(".env", join(folder, "notes.txt"));
symlinkSync("/srv/elsewhere/deep", join(folder, "away"));
symlinkSync(".git", join(folder, "meta"));

const lines = (text) => text.trim().split(/\s*\n\s*/);

const ONLY_READS = lines(`
  ls -la
  cat a.txt .env.example | sort | uniq -c
  cd src && wc -l *.py 2>/dev/null
  grep -rn "a b" src 2>&1 | head -n 5
  sed -n '1,20p' a.txt
  find . -name '*.py' -type f
  git status --short && git diff HEAD && git log --oneline -5
  git -C src branch -a
  bash -lc 'ls; pwd'
  timeout 5 cat < a.txt
  echo "$HOME $(pwd)"
  test -f .env && echo yes`);

const ORDINARY_WORK = lines(`
  npm test
  CI=1 python -m pytest -q tests/ > out.txt 2>&1
  ls; touch b
  echo $(make)
  cat <(make)
  ./ls
  PATH=. ls
  sort -o b a.txt
  sort --compress-prog=evil a.txt
  uniq a.txt b
  sed 'w b' a.txt
  sed -i s/a/b/ a.txt
  awk 'BEGIN { system("x") }'
  rg --pre evil a src
  printf -v 'a[$(evil)]' x
  echo $((x))
  find . -name '*.py' -exec black {} +
  find . -name '*.pyc' -delete
  find . -type d -name __pycache__ -exec rm -rf {} +
  git -c core.pager=evil log
  git diff --outp=b
  git grep -Oevil a
  git apply fix.patch
  rm -rf src away
  for f in src/*.py; do rm "$f"; done
  d=$(mktemp -d); cp a.txt "$d"; rm -rf "$d"
  mkdir -p out && cd out && cp ../a.txt .
  cd /tmp && git init x
  cp -r src /tmp/copy
  mv data src
  source ~/.nvm/nvm.sh
  cat /etc/os-release
  grep -r TOKEN .
  ls() { evil; }; ls`);

const ALWAYS_ASKS = lines(String.raw`
  cat .env
  cat .e"n"v*
  cat notes.txt
  ls && c\at $'\x2eenv'
  cd src; cat ../.env
  echo "${"${x:-`cat .env`}"}"
  sh -c "bash -c 'head .env'"
  git show HEAD:.env
  cat ~/notes.txt
  echo x > ~/.bashrc
  echo x > away/../b
  tee meta/hooks/pre-commit
  mkdir .satyrn
  cp a.txt .mcp.json
  git commit -am x
  git branch -D main
  git config core.pager evil
  git -c alias.x='!evil' x
  git clean -fdx
  rm -r data
  rm -rf ./*
  rm -rf {src,data}
  cd data && nice rm huge.bin
  cd missing; rm -r data
  (cd src); rm -r data
  false && cd src; rm -r data
  x=data; rm -r $x
  rm -rf node_modules
  : > data/huge.bin
  mv data /tmp
  find . -name '*.bin' -delete
  find . -name '*.pyc' -o -type f -delete
  ls | xargs rm
  rm -rf "$UNKNOWN"
  rm -rf ..
  $PROGRAM a.txt
  cat a.txt | sh
  eval "$(cat a.txt)"
  sudo make install
  echo "unclosed`);

describe("commands", () => {
  const verdicts = async (command) => {
    const cases = [{}, { sandboxed: false }, { mode: "ask" }, { mode: "plan", sandboxed: false }, { mode: "full" }];
    const rulings = await Promise.all(cases.map((options) => guardFor(folder, options).command(command)));
    return rulings.map(({ verdict }) => verdict);
  };

  test.each(ONLY_READS)("run in every mode, even with no sandbox: %s", async (command) => {
    expect(await verdicts(command)).toEqual(["allow", "allow", "allow", "allow", "allow"]);
  });

  test.each(ORDINARY_WORK)("run unasked only in the sandbox: %s", async (command) => {
    expect(await guardFor(folder).command(command)).toMatchObject({ verdict: "allow", sandboxed: true });
    expect((await guardFor(folder, { sandboxed: false }).command(command)).verdict).toBe("ask");
  });

  test.each([...ALWAYS_ASKS, "bash <<EOF\nrm -r data\nEOF", "cat <<EOF\n`cat .env`\nEOF"])(
    "ask first: %s",
    async (command) => {
      const [auto, unconfined, ask, plan, full] = await verdicts(command);
      expect([auto, unconfined, ask, full]).toEqual(["ask", "ask", "ask", "allow"]);
      expect(plan).not.toBe("allow");
    },
  );

  test("leave the sandbox only for what it would stop, and say so", async () => {
    const guard = guardFor(folder);
    expect(await guard.command("git commit -m x")).toMatchObject({
      sandboxed: false,
      reason: "it changes the git repository; it would run outside the sandbox",
    });
    expect(await guard.command("rm -r data")).toMatchObject({
      sandboxed: true,
      reason: "undo could not bring back data/huge.bin",
      remember: [],
    });
  });

  test.each(["plan", "read-only"])("in %s mode run read-only, and a visible change is denied", async (mode) => {
    const guard = guardFor(folder, { mode, allow: ["bash", "write"] });
    expect(await guard.command("npm test")).toMatchObject({ verdict: "allow", sandboxed: true, readOnly: true });
    for (const command of ["echo x > b", "rm a.txt", "git add .", "cat .env; npm test"]) {
      expect((await guard.command(command)).verdict, command).toBe("deny");
    }
    expect((await guard.command("npm test", true)).verdict).toBe("deny");
    expect((await guard.file("write", "b")).verdict).toBe("deny");
  });

  test("are not proved harmless where git's settings run programs, or git tracks a secret", async () => {
    const hooked = repository({ a: "" });
    git(hooked, "config", "core.fsmonitor", "evil");
    expect((await guardFor(hooked, { sandboxed: false }).command("git status")).verdict).toBe("ask");
    const leaky = guardFor(repository({ ".env": "A=1" }), { sandboxed: false });
    expect((await leaky.command("git status")).verdict).toBe("allow");
    expect((await leaky.command("git log -p")).reason).toBe("it would read .env");
  });
});

describe("files", () => {
  test.each([
    ["read", "a.txt", "allow"],
    ["read", ".env.example", "allow"],
    ["read", ".git/HEAD", "allow"],
    ["write", "new/deep/file.py", "allow"],
    ["write", ".gitignore", "allow"],
    ["read", ".env", "ask"],
    ["read", "notes.txt", "ask"],
    ["read", "../other", "ask"],
    ["read", join(homedir(), ".config/gh/hosts.yml"), "ask"],
    ["write", "away", "ask"],
    ["write", "away/new/file", "ask"],
    ["write", "meta/config", "ask"],
    ["write", "src/.GIT/config", "ask"],
    ["write", ".satyrn/settings.toml", "ask"],
    ["write", ".mcp.json", "ask"],
  ])("%s %s: %s", async (kind, path, verdict) => {
    expect((await guardFor(folder).file(kind, path)).verdict).toBe(verdict);
  });

  test("satyrn's own are out of reach inside the project, but for saved output and a run's worktree", async () => {
    const project = scratch({ "own/keys.json": "", "own/runs/1/a": "" });
    process.env.SATYRN_HOME = join(project, "own");
    const guard = guardFor(project, { allow: ["read", "write"], readable: [join(project, "own/output")] });
    expect((await guard.file("read", "own/keys.json")).verdict).toBe("deny");
    expect((await guard.file("write", "own/output/1.log")).verdict).toBe("deny");
    expect((await guard.command("cat own/keys.json")).verdict).toBe("deny");
    expect((await guard.file("read", "own/output/1.log")).verdict).toBe("allow");
    expect((await guardFor(join(project, "own/runs/1")).file("write", "a")).verdict).toBe("allow");
  });
});

describe("rules", () => {
  test.each([
    "git push",
    "ls && /usr/bin/git  'push' -f",
    "git -C . push",
    "A=1 env B=2 timeout 9 git push",
    "echo $(sh -c 'git push')",
  ])("a deny rule beats an allow rule and full mode: %s", async (command) => {
    const guard = guardFor(folder, { mode: "full", deny: ["bash(git push *)"], allow: ["bash(git *)"] });
    expect(await guard.command(command)).toMatchObject({
      verdict: "deny",
      reason: "the rule bash(git push *) forbids it",
    });
  });

  test("an allow rule covers its own part and no more", async () => {
    const guard = guardFor(folder, { sandboxed: false, allow: ["bash(npm test *)"] });
    expect((await guard.command("npm test -- a | tail")).verdict).toBe("allow");
    for (const command of [
      "npm testing",
      "npm test; make",
      "npm test $(make)",
      "npm test > b",
      "A=1 npm test",
      "npm test .env",
    ]) {
      expect((await guard.command(command)).verdict, command).toBe("ask");
    }
  });

  test("a path rule from the repository's root holds in a subfolder, trusted or not, and in commands", async () => {
    const root = repository({
      "app/private/a.md": "",
      ".satyrn/settings.toml": '[permissions]\ndeny = ["read(app/private)", "edit(*.lock)"]',
    });
    const guard = guardFor(join(root, "app"));
    expect((await guard.file("read", "private/a.md")).verdict).toBe("deny");
    expect((await guard.command("cat private/*")).verdict).toBe("deny");
    expect((await guard.file("write", "deep/x.lock")).verdict).toBe("deny");
    expect((await guard.file("read", "deep/x.lock")).verdict).toBe("allow");
  });

  test("URLs and MCP tools ask unless a rule allows", async () => {
    const guard = guardFor(folder, {
      allow: ["fetch(*.example.com)", "mcp__docs"],
      deny: ["fetch(https://a.example.com/admin)"],
    });
    const fetch = async (url) => (await guard.judge("fetch", [{ kind: "network", url }])).verdict;
    const call = async (name) => (await guard.judge(name, [{ kind: "opaque", name }])).verdict;
    expect(await fetch("https://a.example.com/x")).toBe("allow");
    expect(await fetch("https://a.example.com/admin/x")).toBe("deny");
    expect(await fetch("https://a.example.com@other.test/.example.com")).toBe("ask");
    expect([await call("mcp__docs__find"), await call("mcp__docs2__find")]).toEqual(["allow", "ask"]);
  });

  test('"always allow" stores a narrow rule for this project, and does not open the sandbox', async () => {
    const guard = guardFor(folder, { mode: "ask" });
    const { remember } = await guard.command("npm test -- a && python x.py");
    expect(remember).toEqual(["bash(npm test *)", "bash(python x.py)"]);
    guard.remember(remember);
    const later = guardFor(folder, { mode: "ask" });
    expect(await later.command("npm test")).toMatchObject({ verdict: "allow", sandboxed: true });
    expect(await later.command("npm test", true)).toMatchObject({ verdict: "ask", remember: ["outside(npm test *)"] });
    expect((await later.command("python y.py")).verdict).toBe("ask");
    expect((await guardFor(scratch(), { mode: "ask" }).command("npm test")).verdict).toBe("ask");
  });

  test("a remembered path is taken literally", async () => {
    const project = scratch();
    writeFileSync(join(project, "[id] (1).ts"), "");
    const guard = guardFor(project, { mode: "ask" });
    guard.remember((await guard.file("write", "[id] (1).ts")).remember);
    expect((await guard.file("write", "[id] (1).ts")).verdict).toBe("allow");
    expect((await guard.file("write", "i 1.ts")).verdict).toBe("ask");
  });
});
