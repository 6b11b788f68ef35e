import { existsSync, realpathSync, statSync } from "node:fs";
import { isAbsolute } from "node:path";
import { Readable, Writable } from "node:stream";
import { type AgentContext, agent, ndJsonStream, PROTOCOL_VERSION, RequestError } from "@agentclientprotocol/sdk";
import { version } from "../../../package.json";
import { listConversations } from "../../agent/log.ts";
import { SatyrnError, withHint } from "../../base/errors.ts";
import { modesOf, optionsOf, setOption } from "./options.ts";
import { EditorSession, type Open, type Opening } from "./session.ts";

const INTERNAL_ERROR = -32603;

/** The SDK would replace the message with "Internal error". */
function explain(error: unknown): never {
  if (!(error instanceof SatyrnError)) throw error;
  throw new RequestError(INTERNAL_ERROR, withHint(error));
}

function checkFolder(cwd: string): string {
  if (isAbsolute(cwd) && statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) return cwd;
  throw RequestError.invalidParams({ cwd }, "cwd must be the absolute path of a folder.");
}

/** Serves one editor on standard input and output, until it hangs up or `signal` aborts. */
export async function serveEditor(open: Open, signal: AbortSignal): Promise<void> {
  const sessions = new Map<string, EditorSession>();

  function find(id: string): EditorSession {
    const session = sessions.get(id);
    if (!session) throw RequestError.invalidParams({ sessionId: id }, "There is no such session.");
    return session;
  }

  async function begin(opening: Opening, client: AgentContext): Promise<EditorSession> {
    if (opening.resume) await end(opening.resume);
    const session = await EditorSession.open(open, opening, client).catch(explain);
    sessions.set(session.conversation.id, session);
    // An editor drops updates to a session whose id it has not been told yet.
    setImmediate(() => session.announceCommands());
    return session;
  }

  async function end(id: string): Promise<void> {
    const session = sessions.get(id);
    sessions.delete(id);
    await session?.close();
  }

  const connection = agent({ name: "satyrn" })
    .onRequest("initialize", () => ({
      protocolVersion: PROTOCOL_VERSION,
      agentInfo: { name: "satyrn", version },
      authMethods: [],
      agentCapabilities: {
        loadSession: true,
        promptCapabilities: { embeddedContext: true },
        mcpCapabilities: { http: true },
        sessionCapabilities: { list: {}, close: {} },
      },
    }))
    .onRequest("session/new", async ({ params: { cwd, mcpServers }, client }) => {
      const { conversation } = await begin({ folder: checkFolder(cwd), mcpServers }, client);
      return { sessionId: conversation.id, modes: modesOf(conversation), configOptions: optionsOf(conversation) };
    })
    .onRequest("session/load", async ({ params: { cwd, mcpServers, sessionId }, client }) => {
      const session = await begin({ folder: checkFolder(cwd), mcpServers, resume: sessionId }, client);
      session.replay();
      return { modes: modesOf(session.conversation), configOptions: optionsOf(session.conversation) };
    })
    .onRequest("session/list", ({ params: { cwd } }) => ({
      sessions: listConversations(cwd && existsSync(cwd) ? realpathSync(cwd) : (cwd ?? undefined)).map(
        ({ id, folder, title, updated }) => ({
          sessionId: id,
          cwd: cwd ?? folder,
          title,
          updatedAt: new Date(updated).toISOString(),
        }),
      ),
    }))
    .onRequest("session/close", ({ params }) => end(params.sessionId))
    .onRequest("session/set_mode", ({ params }) =>
      setOption(find(params.sessionId).conversation, "mode", params.modeId),
    )
    .onRequest("session/set_config_option", ({ params: { sessionId, configId, value } }) => {
      const { conversation } = find(sessionId);
      setOption(conversation, configId, value);
      return { configOptions: optionsOf(conversation) };
    })
    .onRequest("session/prompt", async ({ params, signal: withdrawn }) => ({
      stopReason: await find(params.sessionId).prompt(params.prompt, withdrawn).catch(explain),
    }))
    .onNotification("session/cancel", ({ params }) => sessions.get(params.sessionId)?.cancel())
    .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>));

  signal.addEventListener("abort", () => connection.close());
  await connection.closed;
  await Promise.all([...sessions.keys()].map(end));
  process.stdin.destroy();
}
