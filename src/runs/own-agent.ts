import type { ResultEvent } from "../agent/events.ts";
import { withHint } from "../base/errors.ts";
import { jsonEvents } from "../base/json.ts";
import { env } from "../config/env.ts";
import { entryPoint } from "../config/paths.ts";
import type { Launch, LaunchOptions } from "../launchers/launch.ts";
import type { Request } from "../launchers/types.ts";
import { runningServer } from "../runtime/server.ts";

export function resultIn(stdout: string): ResultEvent | undefined {
  return jsonEvents<ResultEvent>(stdout).findLast((event) => event.type === "result");
}

/** satyrn's own agent as a child process. It guards and confines its own tools, and is told no more than the request. */
export async function launchOwnAgent(options: LaunchOptions & { request: Request; trust?: boolean }): Promise<Launch> {
  const { folder, settings, model, request } = options;
  const isOwnServer = model.url === (await runningServer())?.url;
  const flags = {
    agent: settings.agent,
    model: model.name,
    provider: model.provider,
    "base-url": isOwnServer ? undefined : model.url,
    context: model.context,
    dialect: options.variant ?? settings.dialect,
    mode: settings.mode,
    effort: settings.effort,
    verify: settings.verify,
  };
  const words = [
    ...Object.entries(flags).flatMap(([name, value]) => (value === undefined ? [] : [`--${name}=${value}`])),
    ...(options.trust ? ["--trust"] : []),
    ...(request.followUp ? ["--continue"] : []),
  ];
  return {
    argv: [process.execPath, entryPoint, "code", folder, "--json", ...words, `--prompt=${request.prompt}`],
    env,
    answer(stdout) {
      const result = resultIn(stdout);
      const error = result?.error && withHint(result.error);
      return { text: result?.text ?? "", error };
    },
    close: async () => {},
  };
}
