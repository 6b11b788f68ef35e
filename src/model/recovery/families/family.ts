import type { RawCall } from "../../types.ts";
import type { Cursor, Fault } from "../cursor.ts";

/** One way in which models write calls. */
export interface Family {
  /** Where a call may begin: a sticky pattern. */
  opener: RegExp;
  /** Whether the opener is itself call syntax. JSON or Python could as well be an answer. */
  marked: boolean;
  /** Reads on from the end of the opener. No calls means that it was something else. */
  read(cursor: Cursor, opener: RegExpExecArray, wrapped: boolean): RawCall[] | Fault;
}
