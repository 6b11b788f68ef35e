import { SatyrnError } from "../base/errors.ts";
import { shellQuote } from "../base/family.ts";
import { maskSecrets } from "../guard/secrets.ts";
import { importPaths } from "../workspace/worktree/borrow.ts";
import type { Change, Span } from "../workspace/worktree/changes.ts";
import { restorePaths, type Site } from "../workspace/worktree/worktree.ts";
import { withCheckout } from "./checkouts.ts";
import { execConfined, whyNoSandbox } from "./exec.ts";
import { pathProblem, testChanges } from "./limits.ts";
import { review } from "./review.ts";
import type { Route } from "./routes.ts";
import type { RunStore } from "./store.ts";
import type { Evidence, Host, Judgement, Order } from "./types.ts";

export interface Workshop extends Host {
  runs: RunStore;
}

export async function requireSandbox({ settings }: Route, project: string): Promise<void> {
  if (settings.mode === "full" || !settings.sandbox.enabled) return;
  const whyNot = await whyNoSandbox({ ...settings.sandbox, folder: project });
  if (!whyNot) return;
  throw new SatyrnError(
    `A verifier runs the model's code, which needs the sandbox, and there is none: ${whyNot}.`,
    "Run satyrn doctor, or pass --mode full to run it unconfined.",
  );
}

/**
 * Runs the route's verifiers until one fails. They get a fresh checkout, so a pass speaks for the commit alone and not
 * for an ignored file that the agent left. `original` names files to take from the base instead.
 */
export function verify(
  span: Span & Site,
  route: Route,
  shop: Workshop,
  original: readonly string[] = [],
): Promise<Evidence[]> {
  return withCheckout(shop.runs, span, span.commit, async (tree) => {
    if (original.length > 0) await restorePaths(tree, span.base, original);
    const exports = Object.entries(importPaths(tree.folder)).map(
      ([name, value]) => `export ${name}=${shellQuote(value)}; `,
    );
    const { sandbox, permissions } = route.settings;
    const place = { ...sandbox, permissions, folder: tree.folder, seconds: route.seconds, signal: shop.signal };
    const evidence: Evidence[] = [];
    for (const command of route.verifiers) {
      const { exitCode, output } = await execConfined(exports.join("") + command, place);
      shop.signal.throwIfAborted();
      const name = original.length > 0 ? `${command} (with the tests as they were)` : command;
      const shown = output.replaceAll(`file://${tree.folder}/`, "").replaceAll(`${tree.folder}/`, "");
      evidence.push({ kind: "command", name, passed: exitCode === 0, exitCode, output: maskSecrets(shown) });
      if (exitCode !== 0) break;
    }
    return evidence;
  });
}

/** Why the evidence is against a change, in words for a person and for the next agent. */
export function objections(evidence: readonly Evidence[]): string {
  const words = ({ kind, name, output }: Evidence) =>
    kind === "command" ? `\`${name}\` failed.\n${output}` : `A reviewer rejected it.\n${output}`;
  return evidence
    .filter(({ passed }) => !passed)
    .map((item) => words(item).trim())
    .join("\n\n");
}

/** The cheapest test comes first, and the first that fails decides. */
export async function judge(
  order: Order,
  commit: string,
  changes: readonly Change[],
  route: Route,
  shop: Workshop,
): Promise<Judgement> {
  const span = { ...order, commit };
  const outside = pathProblem(changes, order);
  if (outside) return { outcome: "paths", reason: outside, evidence: [] };
  const tests = order.limits.allowTestChanges ? undefined : await testChanges(span, changes, route.verifiers);
  if (tests?.problem) return { outcome: "tests", reason: tests.problem, evidence: [] };

  const evidence = await verify(span, route, shop);
  if (objections(evidence)) return { outcome: "verifier", reason: objections(evidence), evidence };
  // One added line can switch a test off.
  if (tests?.touched.length) evidence.push(...(await verify(span, route, shop, tests.touched)));
  if (objections(evidence)) return { outcome: "tests", reason: objections(evidence), evidence };

  const votes: Evidence[] = [];
  for (const reviewer of route.reviewers) {
    shop.progress.note(`Asking reviewer ${votes.length + 1} of ${route.reviewers.length}.`);
    votes.push(await review(reviewer, { span, prompt: order.prompt, evidence, seconds: route.seconds }, shop));
  }
  const isApproved = votes.length === 0 || votes.filter(({ passed }) => passed).length >= route.approvals;
  return {
    outcome: isApproved ? "passed" : "reviewer",
    reason: isApproved ? "" : objections(votes),
    evidence: [...evidence, ...votes],
  };
}
