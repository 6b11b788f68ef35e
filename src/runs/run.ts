import { posix } from "node:path";
import { deleteConversation } from "../agent/log.ts";
import { SatyrnError, withHint } from "../base/errors.ts";
import { formatSeconds } from "../base/text.ts";
import { capText } from "../workspace/output.ts";
import { importPaths } from "../workspace/worktree/borrow.ts";
import { changesIn } from "../workspace/worktree/changes.ts";
import { git } from "../workspace/worktree/git.ts";
import type { Worktree } from "../workspace/worktree/worktree.ts";
import { attempt as runAgent } from "./attempt.ts";
import { closeCheckout, openCheckout, salvage, saveWork } from "./checkouts.ts";
import { judge, type Workshop } from "./judge.ts";
import { withModel } from "./model-turn.ts";
import { allOf, type Route } from "./routes.ts";
import { kept, line, lineOf } from "./transcript.ts";
import type { Attempt, Run } from "./types.ts";

/** Every token of it is read at the model's pace. */
const FEEDBACK_TOKENS = 250;
const MOST_NAMED = 5;

async function requestFor(run: Run, failed: Attempt | undefined): Promise<string> {
  const { paths, maxFiles } = run.limits;
  // The agent is shown the files that a request names.
  const touched = run.start ? await changesIn({ ...run, commit: run.start }) : [];
  const present = touched.filter(({ kind }) => kind !== "deleted").slice(0, MOST_NAMED);
  const where = present.map(({ path }) => posix.relative(run.folder, path)).join(", ") || "place";
  const sentBack = run.start ? `The work so far is in ${where}, and was sent back` : "Notes on an earlier try";
  return [
    run.prompt,
    paths?.length && `Change only: ${paths.join(", ")}`,
    maxFiles && `Change no more files than ${maxFiles}.`,
    run.notes && `${sentBack}: ${capText(run.notes, 2 * FEEDBACK_TOKENS)}`,
    failed && `An earlier try was discarded: ${capText(failed.reason, FEEDBACK_TOKENS)}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** Lets the agent work, and says why it stopped short if it did. The clock starts once the model is free. */
function work(prompt: string, attempt: Attempt, tree: Worktree, route: Route, shop: Workshop) {
  const { runs, signal, progress } = shop;
  const { verifiers, seconds } = route;
  // satyrn's agent runs the verifiers too, to put its own mistakes right. Only the judge's run of them counts.
  const verify = allOf(verifiers);
  return withModel(route.settings, shop, async ({ info: model }): Promise<Partial<Attempt>> => {
    attempt.model = model.name;
    runs.saveAttempt(attempt);
    runs.addLine(attempt, line("request", "request", prompt));
    progress.note(`Attempt ${attempt.number}: ${attempt.agent} on ${model.name}, by the route ${route.name}.`);
    const outcome = await runAgent({
      prompt,
      folder: tree.folder,
      env: importPaths(tree.folder),
      settings: { ...route.settings, verify },
      trust: shop.trusted,
      model,
      seconds,
      signal,
      progress,
      onEvent(event) {
        const step = lineOf(event);
        if (step) runs.addLine(attempt, step);
        if (step && event.type === "tool_result")
          progress.note(`  ${step.title.split("\n")[0]}${event.failed ? " (failed)" : ""}`);
      },
    });
    // The run keeps the transcript, and the conversation's folder is about to go.
    if (outcome.result?.turns) deleteConversation(outcome.result.conversation);
    if (!outcome.result) runs.addLine(attempt, line("reply", "output", outcome.stdout));
    const done = { answer: kept(outcome.answer), seconds: outcome.seconds };
    if (outcome.timedOut)
      return { ...done, outcome: "timeout", reason: `It hit the time limit of ${formatSeconds(seconds)}.` };
    // satyrn's agent also exits with 1 when it ends in good order with the job undone.
    const isFault = outcome.error && (!outcome.result || outcome.result.error);
    return isFault ? { ...done, outcome: "error", reason: outcome.error } : done;
  });
}

function stoppedBy(error: unknown, signal: AbortSignal): Partial<Attempt> {
  if (signal.aborted) return { outcome: "interrupted", reason: "satyrn was stopped." };
  if (!(error instanceof SatyrnError)) throw error;
  return { outcome: "error", reason: withHint(error) };
}

/** The agent's part of an attempt. However it ends, what the agent changed is committed. */
async function produce(run: Run, route: Route, earlier: readonly Attempt[], shop: Workshop): Promise<Attempt> {
  const { runs } = shop;
  const { agent, model = "" } = route.settings;
  const blank = { seconds: 0, commit: null, changes: [], answer: "", reason: "", evidence: [] };
  const attempt: Attempt = {
    run: run.id,
    number: earlier.length + 1,
    route: route.name,
    agent,
    model,
    outcome: "working",
    ...blank,
  };
  const failed = earlier.findLast(({ outcome }) => outcome !== "interrupted" && outcome !== "error");
  const request = await requestFor(run, failed);
  const tree = await openCheckout(runs, run, run.start ?? run.base);
  runs.keepWorktree(tree, attempt);
  runs.saveAttempt(attempt);
  const ended = await work(request, attempt, tree, route, shop).catch((error) => stoppedBy(error, shop.signal));
  const saved = await saveWork(run, attempt, tree);
  const unchanged = { outcome: "unchanged", reason: "It changed no file." } as const;
  // An agent that failed may have done the job before it did, and that is for the verifiers to say.
  const isJudged = saved.commit && (!ended.outcome || ended.outcome === "error");
  const produced: Attempt = {
    ...attempt,
    ...unchanged,
    ...ended,
    ...saved,
    ...(isJudged && { outcome: "verifying", reason: "" }),
  };
  runs.saveAttempt(produced);
  closeCheckout(runs, tree);
  return produced;
}

async function decide(run: Run, attempt: Attempt, route: Route, shop: Workshop): Promise<Attempt> {
  if (attempt.outcome !== "verifying" || !attempt.commit) return attempt;
  shop.progress.note("Verifying on a fresh checkout.");
  const began = performance.now();
  const judgement = await judge(run, attempt.commit, attempt.changes, route, shop);
  const decided = { ...attempt, ...judgement, seconds: attempt.seconds + (performance.now() - began) / 1000 };
  shop.runs.saveAttempt(decided);
  return decided;
}

async function deliver(run: Run, commit: string, { runs }: Workshop): Promise<Run> {
  const words =
    run.title
      .normalize("NFKD")
      .toLowerCase()
      .replace(/\p{M}/gu, "")
      .match(/[a-z\d]{1,20}/g) ?? [];
  const branch = `satyrn/${[...words.slice(0, 5), run.id].join("-")}`;
  await git({ cwd: run.project }, ["update-ref", `refs/heads/${branch}`, commit]);
  return runs.setStatus(run.id, "passed", branch);
}

/**
 * Tries each route in turn until one passes. Every step is stored before the next begins, so on a run that was
 * interrupted this goes on from the last one.
 */
export async function carryOut(run: Run, chain: readonly Route[], shop: Workshop): Promise<Run> {
  const { runs, signal } = shop;
  await salvage(runs);
  runs.setStatus(run.id, "running", null);
  try {
    for (const route of chain) {
      const earlier = runs.attempts(run.id);
      const stored = earlier.findLast(
        (one) => one.route === route.name && !["interrupted", "working"].includes(one.outcome),
      );
      const attempt = await decide(run, stored ?? (await produce(run, route, earlier, shop)), route, shop);
      if (attempt.outcome === "passed" && attempt.commit) return await deliver(run, attempt.commit, shop);
      signal.throwIfAborted();
      shop.progress.note(`Attempt ${attempt.number} failed: ${attempt.reason.split("\n")[0]}`);
    }
    return runs.setStatus(run.id, "failed", null);
  } catch (error) {
    const interrupted = runs.setStatus(run.id, "interrupted", null);
    if (signal.aborted) return interrupted;
    throw error;
  }
}
