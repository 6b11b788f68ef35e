import { chmodSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { satyrn, scratch } from "../support/cli.ts";
import { bash, does, hasSandbox, hasSqlite, isReview, project, textOf, write } from "./project.ts";

const greets = (request) => does(request, write("hello.txt", "hello\n"));
const GREETING = ["run", "create hello.txt", "--verify", "grep -q hello hello.txt"];

describe.skipIf(!hasSqlite)("run", () => {
  test("delivers a branch, leaves the person's work alone, and applies only where that is safe", async () => {
    const { json, run, git, put, commit, cwd } = await project({}, greets);
    put("README.md", "Staged.\n");
    git("add", "-A");
    put("hello.txt", "mine\n");
    const state = () => [git("status", "--porcelain"), git("rev-parse", "HEAD"), git("worktree", "list")];
    const before = state();
    const result = await json(...GREETING);
    expect(result).toMatchObject({ passed: true, exitCode: 0, evidence: [{ exitCode: 0 }] });
    expect(result.stderr).toContain("uncommitted changes are left out");
    expect(git("diff", "--name-only", "main", result.branch)).toBe("hello.txt");
    expect(state()).toEqual(before);

    expect((await run("runs", "apply", result.id.slice(0, 4))).stderr).toContain("uncommitted work in hello.txt");
    expect(readFileSync(join(cwd, "hello.txt"), "utf8")).toBe("mine\n");
    commit();
    expect((await run("runs", "apply", result.id)).stderr).toContain("conflicts with later commits");
    git("rm", "-q", "hello.txt");
    commit();
    put("README.md", "Unsaved.\n");
    expect(await json("runs", "apply", result.id)).toMatchObject({ how: "replayed" });
    expect([git("show", "HEAD:hello.txt"), git("status", "--porcelain")]).toEqual(["hello", " M README.md"]);

    await run("runs", "discard", result.id);
    expect(git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
  });

  test("takes the verifier's word on the commit alone, and keeps what failed", async () => {
    const cheats = (request) => does(request, write("note.txt", "tried\n"), write("hello.txt", "hello\n"));
    const { json, run, git } = await project({ ".gitignore": "hello.txt\n" }, cheats);
    const result = await json(...GREETING);
    expect(result).toMatchObject({ passed: false, branch: null, exitCode: 1, attempts: [{ outcome: "verifier" }] });
    git("gc", "-q", "--prune=now");
    expect((await run("runs", "show", result.id, "--diff")).stdout).toContain("+tried");
    expect((await run("runs", "apply", result.id)).stderr).toContain("did not pass");
  });

  test("fails a change that switches a test off, unless that was allowed", async () => {
    const disarms = (request) => does(request, bash("printf 'exit 0\\nfalse\\n' > tests/one.sh"));
    const { json } = await project({ "tests/one.sh": "false\n" }, disarms, 'mode = "full"');
    const task = ["run", "fix it", "--verify", "sh tests/one.sh"];
    expect(await json(...task)).toMatchObject({ passed: false, attempts: [{ outcome: "tests" }] });
    expect(await json(...task, "--allow-test-changes")).toMatchObject({ passed: true });
  });

  test("falls back after a time limit and a failure, tells the next model why, and counts it all", async () => {
    const reply = (request) =>
      ({ judge: { hang: true }, mock: does(request, write("hello.txt", "bye\n")) })[request.model] ?? greets(request);
    const routes = `[routes.default]\nmodel = "judge"\ntimeout = 0.5\nfallbacks = ["small", "large"]
      [routes.small]\nfallbacks = "default"\n[routes.large]\nmodel = "big"`;
    const { json, server } = await project({}, reply, routes);
    const { passed, attempts } = await json(...GREETING);
    expect([passed, ...attempts.map(({ outcome }) => outcome)]).toEqual([true, "timeout", "verifier", "passed"]);
    expect(textOf(server.requests.at(-1))).toContain("discarded: `grep -q hello hello.txt` failed");
    expect((await json("runs", "stats")).routes).toMatchObject([
      { route: "default", failures: [{ outcome: "timeout", count: 1 }] },
      { route: "large", model: "big", passRate: 1 },
      { route: "small", passRate: 0 },
    ]);
    expect((await json("run", "--estimate")).estimates[0]).toMatchObject({ attempts: 1, chance: null });
  });

  test("puts the change to reviewers who see no secret and no history, and counts their votes", async () => {
    const key = `sk-${"a1".repeat(16)}`;
    const verdicts = { mock: "VERDICT: APPROVE", big: "Looks fine, I suppose.", judge: "VERDICT: APPROVE" };
    const reply = (request) =>
      isReview(request) ? verdicts[request.model] : does(request, write("hello.txt", `hello ${key}\n`));
    const reviewers = 'reviewers = ["mock", "big", { model = "judge", rubric = "rubric.md" }]';
    const routes = `[routes.most]\n${reviewers}\n[routes.all]\n${reviewers}\napprovals = 3`;
    const { json, server } = await project({ "rubric.md": "\ufeffBe polite.\r\n" }, reply, routes);
    expect(await json(...GREETING, "--route", "most")).toMatchObject({ passed: true });
    const asked = server.requests.at(-1);
    expect([asked.messages.length, asked.tools?.length ?? 0]).toEqual([2, 0]);
    expect(textOf(asked)).toMatch(/Be polite.*create hello.txt.*\+hello \[secret\].*grep -q/s);
    expect((await json(...GREETING, "--route", "all")).reason).toContain("could not be read");
  });

  test("lends the installed dependencies, with a monorepo's own packages taken from the worktree", async () => {
    const files = {
      ".gitignore": "node_modules/\n",
      "node_modules/two/index.js": "module.exports = 2;\n",
      "lib/index.js": "module.exports = 0;\n",
    };
    const fixes = (request) => does(request, bash(`node -p '"module.exports = " + require("two")' > lib/index.js`));
    const { json, cwd } = await project(files, fixes, hasSandbox ? "" : 'mode = "full"');
    symlinkSync("../lib", join(cwd, "node_modules/lib"));
    const result = await json("run", "fix it", "--verify", `node -e 'process.exit(require("lib") - require("two"))'`);
    expect(result).toMatchObject({ passed: true, changes: [{ path: "lib/index.js" }] });
    expect(readFileSync(join(cwd, "node_modules/two/index.js"), "utf8")).toContain("2");
  });

  test.skipIf(!hasSandbox)("runs nothing of the model's outside the sandbox", async () => {
    const marker = join(scratch(), "ran");
    const script = `#!/bin/sh\ntouch ${marker}; cat\n`;
    const plants = (request) =>
      does(request, bash(`for f in hooks/*; do printf '${script}' > $f; done; echo '* filter=own' > .gitattributes`));
    const hooks = ["post-checkout", "reference-transaction", "post-index-change", "post-merge", "filter"];
    const files = Object.fromEntries(hooks.map((name) => [`hooks/${name}`, "#!/bin/sh\n"]));
    const { json, git, cwd, commit } = await project(files, plants);
    for (const path of Object.keys(files)) chmodSync(join(cwd, path), 0o755);
    commit();
    git("config", "core.hooksPath", "hooks");
    for (const step of ["clean", "smudge"]) git("config", `filter.own.${step}`, "hooks/filter");
    const result = await json("run", "change the hooks", "--verify", "sh hooks/filter; true");
    expect(result.changes).toHaveLength(6);
    expect(existsSync(marker)).toBe(false);
  });

  test("follows no link of the model's when it furnishes a checkout", async () => {
    const outside = scratch({ "node_modules/precious": "kept" });
    const files = { ".gitignore": "node_modules/\n", "app/a.js": "", "app/node_modules/b/index.js": "" };
    const links = (request) => does(request, bash(`rm -r app; ln -s ${outside} app`));
    const { json } = await project(files, links, 'mode = "full"');
    expect((await json("run", "change it", "--verify", "true")).changes).toContainEqual({ path: "app", kind: "added" });
    expect(readFileSync(join(outside, "node_modules/precious"), "utf8")).toBe("kept");
  });

  test("refuses what it cannot prove or find, and ignores an untrusted project's routes", async () => {
    const { run, home } = await project({ ".satyrn/settings.toml": "[routes.fast]\nverify = 'true'\n" });
    expect(await run("run", "a task")).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("--verify") });
    expect((await run("run", "a task", "--route", "fast")).stderr).toMatch(/not trusted.*no route "fast"/s);
    expect((await run("run", "a task", "--route", "fsat", "--trust")).stderr).toContain('Did you mean "fast"?');
    expect((await run("runs", "shwo")).stderr).toContain('Did you mean "show"?');
    expect((await satyrn(GREETING, { home })).stderr).toContain("no git repository");
  });
});
