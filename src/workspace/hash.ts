import { createHash } from "node:crypto";

/** A short name for a file's content. */
export const hashOf = (bytes: Buffer) => createHash("sha256").update(bytes).digest("base64url").slice(0, 22);
