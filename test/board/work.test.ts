import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { does, hasSqlite, isReview, project, textOf, until, write } from "../runs/project.ts";

const fileOf = (request) => /create (\w+\.txt)/.exec(textOf(request))[1];
const creates = (request) => does(request, write(fileOf(request), "made\n"));
const adding = (name, ...more) => ["task", "add", `create ${name}`, "--verify", `test -s ${name}`, ...more];
const openings = ({ requests }) => requests.filter((one) => one.messages.length === 2 && !isReview(one)).map(fileOf);

describe.skipIf(!hasSqlite)("the board", () => {
  test("works by priority up to the person's gate, and moves only along the workflow", async () => {
    const { json, run, server, home } = await project({}, creates);
    await run("task", "add", "Ship it");
    await run(...adding("low.txt", "--parent", "1", "--accept", "it is short"));
    await run(...adding("high.txt", "--priority", "High"));
    expect(await run("task", "set", "2", "done")).toMatchObject({ exitCode: 2 });
    const waiting = { status: "review", standing: "waiting", branch: expect.stringContaining("satyrn/create-") };
    expect(await json("task", "work")).toMatchObject({ exitCode: 0, tasks: [waiting, waiting] });
    expect(openings(server)).toEqual(["high.txt", "low.txt"]);
    expect(textOf(server.requests.at(-1))).toMatch(/- it is short.*part of: Ship it/s);

    await run("task", "set", "2", "done");
    await run("task", "archive", "3");
    expect((await run("task")).stdout).toMatch(/1 +backlog +story, 1 of 1 finished.*\n2 +done +finished[^\n]*$/);
    const kinds = (await json("task", "show", "2")).ledger.map(({ kind }) => kind);
    expect(kinds).toEqual(["added", "moved", "run", "run", "moved", "approved", "moved"]);
    const { default: Sqlite } = await import("better-sqlite3");
    expect(() => new Sqlite(join(home, "runs/board.db")).exec("DELETE FROM ledger")).toThrow("append-only");
  });

  test("sends rejected work back with notes, a bounded number of times", async () => {
    const workflow = `digraph { rejections=1; todo -> doing; doing [work=true]
      doing -> check [command="test -s a.txt"]; check -> done [reviewer="rubric.md"]; check -> doing }`;
    const reply = (request) => {
      if (isReview(request)) return "Add a licence.\nVERDICT: REJECT";
      return textOf(request).includes("Add a licence") ? does(request, write("b.txt", "MIT\n")) : creates(request);
    };
    const { json, run, git } = await project({ ".satyrn/workflow.dot": workflow, ".satyrn/rubric.md": "Fair." }, reply);
    await run("trust");
    await run(...adding("a.txt"));
    const { tasks, exitCode } = await json("task", "work");
    expect([exitCode, tasks]).toMatchObject([1, [{ status: "check", held: true, rejections: 2 }]]);
    expect(git("diff", "--name-only", "main", tasks[0].branch)).toBe("a.txt\nb.txt");
    expect(git("branch", "--list", "satyrn/*").trim()).toBe(tasks[0].branch);
    expect((await run("task", "set", "1", "done")).stderr).toContain("stays in check");
    expect(await json("task", "set", "1", "doing", "--note", "Try again")).toMatchObject({ held: false, run: null });
  });

  test("resumes after kill -9 with nothing lost or done twice, and two workers share the rest", async () => {
    let hangs = true;
    let isHanging = false;
    function reply(request) {
      if (!hangs || fileOf(request) !== "b.txt") return creates(request);
      isHanging = request.messages.length > 2;
      return isHanging ? { hang: true } : does(request, write("half.txt", "half done\n"));
    }
    const { json, run, server, git } = await project({}, reply);
    for (const name of ["a.txt", "b.txt", "c.txt"]) await run(...adding(name));
    const worker = run("task", "work");
    await until(() => isHanging);
    expect((await run("task", "archive", "2")).stderr).toContain("being worked on");
    worker.kill("SIGKILL");
    await worker;
    hangs = false;

    const both = await Promise.all([json("task", "work"), json("task", "work")]);
    expect(both.flatMap(({ tasks }) => tasks.map(({ id, status }) => `${id} ${status}`)).sort()).toEqual([
      "2 review",
      "3 review",
    ]);
    expect(openings(server).sort()).toEqual(["a.txt", "b.txt", "b.txt", "c.txt"]);
    const { runs } = await json("task", "show", "2");
    expect(runs).toHaveLength(1);
    expect((await run("runs", "show", runs[0].id, "--attempt", "1", "--diff")).stdout).toContain("+half done");
    expect(git("worktree", "list").split("\n")).toHaveLength(1);
  });

  test("counts an agent that gives up as a failed try, and not as a fault of the server", async () => {
    const { run, json } = await project({}, () => "I cannot.");
    await run("task", "add", "make a.txt", "--verify", "test -f a.txt");
    const { tasks, stderr } = await json("task", "work");
    expect(tasks).toMatchObject([{ standing: "held", rejections: 3 }]);
    expect(stderr).toContain("Task 1: held for a person");
  });

  test("spends none of a task's tries on a server that fails, or on a task that nothing could prove", async () => {
    const { json, run } = await project({}, () => ({ status: 401, error: "no entry" }));
    await run(...adding("a.txt"));
    await run("task", "add", "make it nice");
    expect(await json("task", "work")).toMatchObject({
      exitCode: 1,
      tasks: [
        { standing: "queued", rejections: 0, problem: expect.stringContaining("no entry") },
        { status: "backlog", problem: expect.stringContaining("--verify") },
      ],
    });
  });
});
