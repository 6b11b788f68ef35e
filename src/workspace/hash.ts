import { hash } from "node:crypto";

/** A short name for a file's content. */
export const hashOf = (bytes: Buffer) => hash("sha256", bytes, "base64url").slice(0, 22);
