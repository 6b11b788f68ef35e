// Loads the bundle with the code that V8 compiled for the same command before. Node 20 has no compile cache of its own.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";
import { packageRoot, runtimePath } from "../config/paths.ts";
import { COMMANDS } from "./table.ts";

type Program = typeof import("./main.ts");

const SEAL_BYTES = 4;

/** Each command compiles other functions, and its help hardly any. */
function cachePath(args: readonly string[]): string {
  const [name = ""] = args;
  const isCommand = Object.values(COMMANDS).some((group) => Object.hasOwn(group, name));
  const asksHelp = args.includes("--help") || args.includes("-h");
  return runtimePath("cache", "compiled", `${process.version}-${isCommand && !asksHelp ? name : "help"}`);
}

/** V8 notices neither a damaged cache, nor one from another source of the same length. */
function sealOf(source: Buffer, compiled: Buffer): Buffer {
  const seal = Buffer.alloc(SEAL_BYTES);
  seal.writeUInt32LE(crc32(compiled, crc32(source.subarray(0, source.indexOf("\n")))));
  return seal;
}

function readCache(path: string, source: Buffer): Buffer | undefined {
  try {
    const stored = readFileSync(path);
    const compiled = stored.subarray(SEAL_BYTES);
    return sealOf(source, compiled).equals(stored.subarray(0, SEAL_BYTES)) ? compiled : undefined;
  } catch {
    return undefined;
  }
}

function writeCache(path: string, source: Buffer, compiled: Buffer): void {
  const aside = `${path}.${process.pid}`;
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(aside, Buffer.concat([sealOf(source, compiled), compiled]));
    renameSync(aside, path);
  } catch {
    // The next start compiles again.
  }
}

export function loadProgram(args: readonly string[]): Program {
  const filename = join(packageRoot, "dist", "program.js");
  const source = readFileSync(filename);
  const path = cachePath(args);
  const cachedData = readCache(path, source);
  const script = new Script(source.toString("latin1"), { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) {
    process.on("exit", (code) => {
      // A cache is no reason to create .runtime.
      if (code === 0 && existsSync(runtimePath())) writeCache(path, source, script.createCachedData());
    });
  }
  const module = { exports: {} as Program };
  script.runInThisContext()(module, createRequire(filename), filename);
  return module.exports;
}
