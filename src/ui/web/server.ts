import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { codeOf, messageOf, SatyrnError } from "../../base/errors.ts";
import { loadWorkflow } from "../../board/workflow.ts";
import { tryGit } from "../../workspace/worktree/git.ts";
import { benchPage } from "./bench.ts";
import { boardPage, taskPage } from "./board.ts";
import { drawWorkflow } from "./diagram.ts";
import { overviewPage } from "./overview.ts";
import { assets, layout, type Page, problemPage, type Sources, type View } from "./page.ts";
import { runPage, runsPage } from "./runs.ts";

const digest = (text: string) => createHash("sha256").update(text).digest();

function securityHeaders(): Record<string, string> {
  const script = `'sha256-${digest(assets().script).toString("base64")}'`;
  const allowed = `script-src ${script}; style-src 'unsafe-inline'; connect-src 'self'; img-src data:`;
  return {
    "content-security-policy": `default-src 'none'; ${allowed}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`,
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
  };
}

function application(sources: Sources, token: string, port: () => number): Hono {
  const headers = securityHeaders();
  // The token stays in every link, since a cookie would also go to every other port of this machine.
  const link: View["link"] = (path, query = {}) => `${path}?${new URLSearchParams({ ...query, token })}`;
  const view = { ...sources, link };
  const serve = (page: (c: Context) => Page | Promise<Page>) => async (c: Context) =>
    c.html(layout(await page(c), view));
  const number = (text: string | undefined) => (text && /^[1-9]\d{0,8}$/.test(text) ? Number(text) : undefined);
  return new Hono()
    .use(async (c, next) => {
      for (const [name, value] of Object.entries(headers)) c.header(name, value);
      // Another site can point its own name at 127.0.0.1, but cannot choose the Host that a browser sends.
      const hosts = ["127.0.0.1", "localhost"].map((name) => new URL(`http://${name}:${port()}`).host);
      if (!hosts.includes(c.req.header("host") ?? ""))
        return c.text("The dashboard answers only to 127.0.0.1 and localhost.", 403);
      if (!timingSafeEqual(digest(c.req.query("token") ?? ""), digest(token)))
        return c.text("Open the address that `satyrn dashboard` printed.", 403);
      return next();
    })
    .get(
      "/",
      serve(() => overviewPage(view)),
    )
    .get(
      "/board",
      serve((c) => boardPage(view, c.req.query("project"))),
    )
    .get(
      "/tasks/:id",
      serve((c) => taskPage(view, number(c.req.param("id")) ?? 0)),
    )
    .get(
      "/runs",
      serve((c) => runsPage(view, c.req.query("project"), number(c.req.query("page")) ?? 1)),
    )
    .get(
      "/runs/:id",
      serve((c) => runPage(view, c.req.param("id") ?? "", number(c.req.query("attempt")))),
    )
    .get(
      "/bench",
      serve((c) => benchPage(view, c.req.query("id"))),
    )
    .notFound((c) => c.html(layout(problemPage("There is no such page."), view), 404))
    .onError((error, c) =>
      c.html(layout(problemPage(messageOf(error)), view), error instanceof SatyrnError ? 404 : 500),
    );
}

/** Serves on loopback, to whoever has the address. It only reads. */
export async function serveDashboard(sources: Sources, wanted: number): Promise<{ url: string; close(): void }> {
  const token = randomBytes(24).toString("base64url");
  const server = createServer();
  const port = () => (server.address() as AddressInfo).port;
  const app = application(sources, token, port);
  server.on("request", getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  // The first use of Graphviz, git and the machine's probes is slow, and is better spent before a page is asked for.
  await Promise.allSettled([
    drawWorkflow(loadWorkflow("", false)),
    overviewPage({ ...sources, link: String }),
    tryGit({ cwd: "." }, ["--version"]),
  ]);
  try {
    await once(server.listen(wanted, "127.0.0.1"), "listening");
  } catch (cause) {
    const why = codeOf(cause) === "EADDRINUSE" ? "it is in use" : messageOf(cause);
    throw new SatyrnError(`The dashboard cannot have port ${wanted}: ${why}.`, "Choose another, or leave out --port.", {
      cause,
    });
  }
  return { url: `http://127.0.0.1:${port()}/?token=${token}`, close: () => server.close().closeAllConnections() };
}
