import { listConversations, readEvents } from "../../../agent/log.ts";

const CONVERSATIONS = 5;

/** What was asked in the folder's latest conversations, oldest first. No second copy is kept that `history delete` would miss. */
export function earlierRequests(folder: string): string[] {
  try {
    return listConversations(folder)
      .slice(0, CONVERSATIONS)
      .reverse()
      .flatMap(({ id }) => readEvents(id).flatMap((event) => (event.type === "user" ? [event.text] : [])));
  } catch {
    // A log that cannot be read is reported when it is resumed; it must not break the Up key.
    return [];
  }
}
