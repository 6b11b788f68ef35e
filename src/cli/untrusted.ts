import { untrustedFiles } from "../config/settings.ts";
import { note } from "./output.ts";

/** With nobody to ask, says which of the project's files are left out. */
export function noteUntrusted(folder: string): void {
  const ignored = untrustedFiles(folder).join(" and ");
  if (ignored) note(`This project is not trusted, so ${ignored} did not count. Use --trust, or run \`satyrn trust\`.`);
}
