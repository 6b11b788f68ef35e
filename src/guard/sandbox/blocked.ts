import { readText } from "../../base/files.ts";

const WALLS = new RegExp(
  [
    "Read-only file system|\\bEROFS|Operation not permitted|Device or resource busy|hidden in the sandbox",
    "Network is unreachable|ENETUNREACH|EAI_AGAIN|\\bENOTFOUND|dial udp|dns error",
    "(not|n't|unable to|failure|failed to) resolv(e|ing) (host|proxy|address|')|name resolution|Name or service not known",
    "No matching distribution found|ProxyError|proxyconnect|connect to proxy",
  ].join("|"),
  "i",
);
const REFUSED = /ECONNREFUSED|Connection refused|(failed to|n't|not) connect/i;
/** curl's exit codes, which are all that `curl -s` says. */
const CURL = { noSuchHost: 6, noConnection: 7 };

/** Whether a server outside the sandbox listens on a port that the text names. */
function namesHostPort(text: string): boolean {
  const sockets = ["tcp", "tcp6"].map((name) => readText(`/proc/net/${name}`) ?? "").join("");
  const ports = [...sockets.matchAll(/:(\w{4}) 0+:0000 0A /g)].map(([, port = ""]) => Number.parseInt(port, 16));
  return ports.some((port) => new RegExp(`(:|port[ =]|, ?)${port}\\b`).test(text));
}

const MISSING =
  /No such file|\bENOENT|not found|(can ?not|can't|could not|unable to) (find|open|access)|does not exist/i;

/** The paths that a command's output says it could not find. */
export function missedPaths(output: string): string[] {
  const lines = output.split("\n").filter((line) => MISSING.test(line));
  return lines.flatMap((line) => line.match(/[^\s'"`‘’:,()]+/g)?.filter((word) => word.includes("/")) ?? []);
}

/** Whether a command failed for want of network or access. A refused connection may just be to the model's own server. */
export function wasBlocked(command: string, exitCode: number, output: string): boolean {
  const curl = /\bcurl\b/.test(command);
  if (WALLS.test(output) || (curl && exitCode === CURL.noSuchHost)) return true;
  return (REFUSED.test(output) || (curl && exitCode === CURL.noConnection)) && namesHostPort(`${command}\n${output}`);
}
