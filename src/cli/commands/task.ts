import { existsSync } from "node:fs";
import type { Command } from "commander";
import { EXIT, UsageError } from "../../base/errors.ts";
import { printable } from "../../base/text.ts";
import type { Desk } from "../../board/moves.ts";
import { BoardStore, type Brief, PRIORITIES, type Task } from "../../board/store.ts";
import { cardsOf, checkParent, editTask, reportOfTask, withTask } from "../../board/tasks.ts";
import { loadWorkflow, ownWorkflow, stateNamed, type Workflow } from "../../board/workflow.ts";
import { isTrusted } from "../../config/trust.ts";
import { chainOf, DEFAULT_ROUTE } from "../../runs/routes.ts";
import { RunStore } from "../../runs/store.ts";
import type { Site } from "../../workspace/worktree/worktree.ts";
import {
  addOrderFlags,
  chooseRoutes,
  limitsOf,
  noteUncommitted,
  type OrderFlags,
  openWorkshop,
  requireSite,
  textArgument,
  textsArgument,
  titleOf,
  type WorkFlags,
  wholeArgument,
} from "../background.ts";
import { addAgentFlags, choice } from "../flags.ts";
import { examples, note, print, printJson } from "../output.ts";
import type { Define } from "../program.ts";
import { tasksTable, taskText } from "../run-text.ts";
import { subcommand } from "../subcommand.ts";

interface Flags extends WorkFlags, OrderFlags {
  title?: string;
  description?: string;
  accept?: string[];
  priority?: Brief["priority"];
  parent?: number | false;
  status?: string;
  note?: string;
  retry?: boolean;
  restore?: boolean;
  archived?: boolean;
}

function workflowOf(project: string, flags: Flags): Workflow {
  const trusted = Boolean(flags.trust) || isTrusted(project);
  const own = ownWorkflow(project);
  if (!trusted && existsSync(own))
    note(`This project is not trusted, so ${own} did not count. Use --trust, or run \`satyrn trust\`.`);
  return loadWorkflow(project, trusted);
}

async function openDesk(site: Site, board: BoardStore, flags: Flags): Promise<Desk> {
  const workflow = workflowOf(site.project, flags);
  return {
    ...(await openWorkshop(site.project, flags)),
    board,
    workflow,
    choice: chooseRoutes(site, flags),
    route: flags.route,
  };
}

/** `old` with what the flags change. A title that is too long for one line goes on in the description. */
function briefFrom(flags: Flags, old: Omit<Brief, keyof Site>): Omit<Brief, keyof Site> {
  const title = flags.title ? titleOf(flags.title) : old.title;
  const rest = flags.title?.startsWith(title) ? flags.title.slice(title.length).trim() : flags.title;
  return {
    title,
    description: [rest, flags.description ?? old.description].filter(Boolean).join("\n\n"),
    criteria: flags.accept ?? old.criteria,
    priority: flags.priority ?? old.priority,
    parent: flags.parent === false ? null : (flags.parent ?? old.parent),
    verify: flags.verify ?? old.verify,
    route: flags.route ?? old.route,
    limits: limitsOf(flags, old.limits),
  };
}

async function add(title: string, flags: Flags): Promise<void> {
  const site = requireSite();
  const { start } = workflowOf(site.project, flags);
  if (flags.route) chainOf(flags.route, chooseRoutes(site, flags));
  const board = await BoardStore.open();
  const blank = { title, description: "", criteria: [], parent: null, verify: [], route: null, limits: {} };
  const brief = { ...site, ...briefFrom({ ...flags, title }, { ...blank, priority: "normal" }) };
  checkParent(board, brief);
  const task = board.add(brief, start);
  if (flags.json) printJson(task);
  else print(printable(`Added task ${task.id} to ${task.status}.`));
}

async function list(flags: Flags): Promise<void> {
  const { project } = requireSite();
  const workflow = workflowOf(project, flags);
  const status = flags.status && stateNamed(workflow, flags.status);
  const cards = cardsOf(await BoardStore.open(), await RunStore.open(), project, workflow, flags);
  const tasks = cards.filter((card) => !status || card.status === status);
  if (flags.json) printJson({ tasks });
  else
    print(tasks.length > 0 ? tasksTable(tasks) : 'No tasks. Add one with: satyrn task add "a task" --verify COMMAND');
}

async function show(id: number, flags: Flags): Promise<void> {
  const board = await BoardStore.open();
  const task = board.get(id);
  const report = reportOfTask(board, await RunStore.open(), task, workflowOf(task.project, flags));
  if (flags.json) printJson(report);
  else print(taskText(report));
}

async function change(before: Task, status: string | undefined, flags: Flags, board: BoardStore): Promise<Task> {
  const { moveByHand, retry } = await import("../../board/moves.ts");
  const desk = await openDesk(before, board, { ...flags, verify: undefined });
  const to = status && stateNamed(desk.workflow, status);
  if (flags.route) chainOf(flags.route, desk.choice);
  let task = editTask(board, before, briefFrom(flags, before));
  if (flags.retry) task = retry(task, flags.note, desk);
  if (to && to !== task.status) return moveByHand(task, to, flags.note, desk);
  if (flags.note && !flags.retry)
    return board.record(
      task.id,
      { notes: flags.note },
      { kind: "edited", actor: "person", text: "left a note", notes: flags.note },
    );
  if (task === before && !to)
    throw new UsageError(
      "That changes nothing.",
      `Give a status or an option, such as: satyrn task set ${task.id} --priority high`,
    );
  return task;
}

async function set(id: number, status: string | undefined, flags: Flags): Promise<void> {
  const board = await BoardStore.open();
  const task = await withTask(board, id, (taken) => change(taken, status ?? flags.status, flags, board));
  if (flags.json) printJson({ ...task, busy: false });
  else print(printable(`Task ${id} has the status "${task.status}".`));
}

async function archive(ids: number[], { restore, json }: Flags): Promise<void> {
  const board = await BoardStore.open();
  const text = restore ? "restored" : "archived";
  for (const { id } of ids.map((given) => board.get(given))) {
    await withTask(board, id, () =>
      board.record(id, { archived: !restore }, { kind: "archived", actor: "person", text }),
    );
    if (!json) print(`Task ${id} is ${text}.`);
  }
  if (json) printJson({ [text]: ids });
}

async function work(ids: number[], flags: Flags): Promise<void> {
  const site = requireSite();
  const desk = await openDesk(site, await BoardStore.open(), flags);
  const stranger = ids.find((id) => desk.board.get(id).project !== site.project);
  if (stranger) throw new UsageError(`Task ${stranger} belongs to another project.`, "Run this in that project.");
  chainOf(flags.route ?? DEFAULT_ROUTE, desk.choice);
  await noteUncommitted(site.project);
  const { drain } = await import("../../board/work.ts");
  const taken = await drain(desk, ids);
  const cards = cardsOf(desk.board, desk.runs, site.project, desk.workflow).filter(({ id }) => taken.has(id));
  const tasks = cards.map((card) => ({ ...card, problem: taken.get(card.id) }));
  for (const { id, problem } of tasks) if (problem) note(`Task ${id} could not be worked on: ${problem}`);
  if (flags.json) printJson({ tasks });
  else print(tasks.length > 0 ? tasksTable(tasks) : "No task is queued.");
  if (desk.signal.aborted) note("Interrupted. Run it again to go on from here.");
  const isStuck = tasks.some(({ problem, held }) => problem || held);
  process.exitCode = desk.signal.aborted ? EXIT.interrupted : isStuck ? EXIT.failed : EXIT.done;
}

function addBriefFlags(command: Command): Command {
  command
    .option("--description <text>", "more about it", textArgument)
    .option("--accept <criterion>", "an acceptance criterion; repeatable", textsArgument)
    .addOption(choice("--priority <level>", "how soon (default: normal)", PRIORITIES))
    .option("--parent <task>", "the story that it is a part of", wholeArgument);
  return addOrderFlags(command);
}

export const define: Define = (command) => {
  const trust = ["--trust", "let this project's own workflow and settings count"] as const;
  const numbers = (text: string, earlier: number[] = []) => [...earlier, wholeArgument(text)];
  const adding = '"parse ISO dates" --accept "rejects 30 February" --verify "npm test"';
  command.addHelpText("after", examples(`satyrn task add ${adding}`, "satyrn task work", "satyrn task set 1 done"));
  addBriefFlags(subcommand(command, "add", "add a task to this project's board", adding))
    .argument("<title>", "what to do", textArgument)
    .option(...trust)
    .action(add);
  subcommand(command, "list", "list this project's tasks", "--status review", { isDefault: true })
    .option("--status <state>", "only those in this state")
    .option("--archived", "the archived ones too")
    .option(...trust)
    .action(list);
  subcommand(command, "show", "show a task and its ledger", "3")
    .argument("<task>", "its number", wholeArgument)
    .option(...trust)
    .action(show);
  const setting = subcommand(
    command,
    "set",
    "move a task through the workflow, or change it",
    '3 in-progress --note "keep the old name"',
  )
    .argument("<task>", "its number", wholeArgument)
    .argument("[status]", "the state to move it to")
    .option("--status <state>", "the same, as an option")
    .option("--note <text>", "why; the agent reads it if it works on the task again", textArgument)
    .option("--retry", "give a held task a new set of tries")
    .option("--title <text>", "a new title", textArgument);
  addBriefFlags(setting)
    .option("--no-parent", "take it out of its story")
    .option("--no-allow-test-changes", "protect existing tests again");
  addAgentFlags(setting, ["verify", "json", "agent", "dialect"]).action(set);
  subcommand(command, "archive", "take tasks off the board, and keep their ledger", "3 4")
    .argument("<tasks...>", "their numbers", numbers)
    .option("--restore", "put them back")
    .action(archive);
  const working = subcommand(command, "work", "work through the queue unattended", "--route fast")
    .argument("[tasks...]", "only these", numbers, [])
    .option("--route <name>", "the route for tasks that name none")
    .option("--verify <command>", "a command that every task must pass; repeatable", textsArgument);
  addAgentFlags(working, ["verify", "json"]).action(work);
};
