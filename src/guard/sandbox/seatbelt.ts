import { dirname, join } from "node:path";
import { SatyrnError } from "../../base/errors.ts";
import { run } from "../../base/process.ts";
import { ancestry, PROTECTED } from "../paths.ts";
import type { Backend } from "./backend.ts";
import type { Layout } from "./layout.ts";

const SANDBOX_EXEC = "/usr/bin/sandbox-exec";

const BASE = `(version 1)
(deny default)
(allow process-exec process-fork file-read* sysctl-read pseudo-tty user-preference-read ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.logger" "com.apple.logd"))
(allow file-write* file-ioctl (literal "/dev/null" "/dev/zero" "/dev/ptmx" "/dev/dtracehelper") (subpath "/dev/fd"))
(allow file-write* file-ioctl (regex #"^/dev/ttys[0-9]+$"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))`;

const NETWORK = `(allow system-socket)
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent" "com.apple.SystemConfiguration.configd" "com.apple.SystemConfiguration.DNSConfiguration" "com.apple.networkd"))`;

/** In a profile the later rule wins, as in a layout. */
export function seatbeltProfile(layout: Layout, folder: string, network: boolean): string {
  const quoted = (path: string) => `"${path.replace(/["\\]/g, "\\$&")}"`;
  const subpath = (path: string) => `(subpath ${quoted(path)})`;
  const rules = layout.flatMap(([path, access]) => {
    if (access === "link") return [];
    if (access === "write") return `(allow file-read-data file-write* network-bind network-outbound ${subpath(path)})`;
    if (access === "read") return `(allow file-read-data ${subpath(path)})\n(deny file-write* ${subpath(path)})`;
    return `(deny file-read-data file-write* ${subpath(path)})`;
  });
  const reserved = PROTECTED.map((name) => `(deny file-write* ${subpath(join(folder, name))})`);
  // Without listing the folders above it, a program cannot learn its working folder.
  const above = ancestry(dirname(folder)).map((path) => `(allow file-read-data (literal ${quoted(path)}))`);
  return [BASE, ...(network ? [NETWORK] : []), ...rules, ...above, ...reserved].join("\n");
}

export async function openSeatbelt(folder: string, network: boolean): Promise<Backend> {
  const probe = await run(SANDBOX_EXEC, ["-p", seatbeltProfile([[folder, "write"]], folder, network), "/usr/bin/true"]);
  if (probe.exitCode !== 0) throw new SatyrnError(`sandbox-exec cannot run here (${probe.stderr.trim()})`);
  return {
    async prefix({ layout, scratch, env }) {
      const temp = join(scratch, "tmp");
      const variables = Object.entries({ ...env, TMPDIR: temp }).map(([name, value]) => `${name}=${value}`);
      const profile = seatbeltProfile([...layout, [temp, "write"]], folder, network);
      return [SANDBOX_EXEC, "-p", profile, "/usr/bin/env", ...variables];
    },
    busy: () => false,
    close: async () => {},
  };
}
