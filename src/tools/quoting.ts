import type { Guard, Ruling } from "../guard/types.ts";

/**
 * Whether a result may quote this file. The guard ruled only on what the call named, and a rule may hold a file
 * that the tool came upon more strictly. `granted` is the verdict under which the call ran.
 */
export async function mayQuote(
  guard: Guard,
  tool: "read" | "search",
  path: string,
  granted: Ruling["verdict"] = "allow",
): Promise<boolean> {
  const { verdict } = await guard.judge(tool, [{ kind: "read", path }]);
  return verdict === "allow" || verdict === granted;
}
