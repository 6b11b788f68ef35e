import type { Provider } from "../config/choices.ts";
import type { Turn } from "./client.ts";
import type { Draft } from "./draft.ts";
import { ServerFailure } from "./failure.ts";

/** One of OpenAI's two forms of a request and its stream. */
export interface Wire {
  route: string;
  /** `refused` names the fields that the server will not take. The caller removes those at the top level. */
  body(turn: Turn, provider: Provider, refused: ReadonlySet<string>): Record<string, unknown>;
  /** A function that takes each event of one reply. */
  reader(draft: Draft): (event: never) => void;
}

const OUT_OF_TOKENS = /^(length|max_output_tokens|model_context_window_exceeded|repetition)$/;
const GIVEN_UP = /^(abort|error|content_filter|insufficient_system_resource)$/;

/** Ends a reply for the reason that the server gives. */
export function endFor(reason: string, draft: Draft): void {
  if (GIVEN_UP.test(reason)) throw new ServerFailure(200, `it ended the reply with "${reason}"`);
  draft.end(OUT_OF_TOKENS.test(reason) ? "length" : "done");
}
