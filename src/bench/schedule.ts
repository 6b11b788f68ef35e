/**
 * The order of a model's runs. Agents take turns, `batch` tasks at a time, so that a machine whose speed drifts is as
 * slow for one as for another. Each round goes the other way, which cancels a steady drift, and lets the last agent
 * keep its fixed prompt in the cache.
 */
export function schedule<Agent, Task>(
  agents: readonly Agent[],
  tasks: readonly Task[],
  { runs, batch }: { runs: number; batch: number },
): { agent: Agent; task: Task; run: number }[] {
  const all = Array.from({ length: runs }, (_, at) => tasks.map((task) => ({ task, run: at + 1 }))).flat();
  return Array.from({ length: Math.ceil(all.length / batch) }, (_, round) => {
    const group = all.slice(round * batch, (round + 1) * batch);
    return (round % 2 ? agents.toReversed() : agents).flatMap((agent) => group.map((one) => ({ agent, ...one })));
  }).flat();
}
