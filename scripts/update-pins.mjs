// Refreshes the Ollama and Node pins from their publishers' checksum files. Comments and other tables stay as they are.
//   node scripts/update-pins.mjs [--ollama VERSION|latest] [--node VERSION|latest] [--check] [--file pins.toml]
// With no version it reads the checksums of the pinned ones again. --check changes nothing, and fails on a difference.
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { parse } from "smol-toml";
import { EnvHttpProxyAgent, fetch } from "undici";

const dispatcher = new EnvHttpProxyAgent({
  noProxy: `${process.env.no_proxy ?? process.env.NO_PROXY ?? ""},localhost,127.0.0.1`,
});

async function get(url) {
  const response = await fetch(url, { dispatcher, signal: AbortSignal.timeout(30_000) }).catch((error) => {
    throw new Error(`Could not reach ${url}: ${error.cause?.message ?? error.message}`);
  });
  if (!response.ok) throw new Error(`${url} answered with HTTP ${response.status}.`);
  return response;
}

const PUBLISHERS = {
  ollama: {
    sums: "sha256sum.txt",
    // The page of the latest release redirects to its tag.
    latest: async ({ url }) => (await get(new URL("latest", url))).url.split("/").at(-1),
  },
  node: {
    sums: "SHASUMS256.txt",
    // A new major is a decision, so "latest" stays within the pinned one.
    latest: async ({ url, version }) => {
      const releases = await (await get(`${url}/index.json`)).json();
      return releases.find((release) => release.version.startsWith(`v${Number.parseInt(version, 10)}.`))?.version;
    },
  },
};

function editTable(text, table, edit) {
  const lines = text.split("\n");
  const start = lines.findIndex((line) => line.trim() === `[${table}]`);
  for (let at = start + 1; at < lines.length && !lines[at].startsWith("["); at++) lines[at] = edit(lines[at]);
  return lines.join("\n");
}

async function refresh(text, program, asked) {
  const pinned = parse(text)[program];
  const { sums, latest } = PUBLISHERS[program];
  const version = (asked === "latest" ? await latest(pinned) : (asked ?? pinned.version))?.replace(/^v/, "");
  if (!/^\d+\.\d+\.\d+(-[\w.]+)?$/.test(version)) throw new Error(`"${version}" is not a version of ${program}.`);
  const url = `${pinned.url}/v${version}/${sums}`;
  const lines = (await (await get(url)).text()).matchAll(/^([0-9a-f]{64}) +\*?(?:\.\/)?(\S+)/gm);
  const published = new Map([...lines].map(([, sha256, name]) => [name, sha256]));

  const withFiles = editTable(text, `${program}.files`, (line) => {
    const platform = line.split("=")[0].trim();
    const file = pinned.files[platform];
    if (!file) return line;
    const name = file.name.replaceAll(pinned.version, version);
    const sha256 = published.get(name);
    if (!sha256) throw new Error(`${url} does not list ${name}.`);
    if (sha256 === file.sha256 && name === file.name) return line;
    console.log(`${program} ${version} ${platform}: ${file.sha256} -> ${sha256}`);
    return `${platform} = { name = "${name}", sha256 = "${sha256}" }`;
  });
  return editTable(withFiles, program, (line) => line.replace(/^(version\s*=\s*)"[^"]*"/, `$1"${version}"`));
}

try {
  const { values } = parseArgs({
    options: {
      ollama: { type: "string" },
      node: { type: "string" },
      check: { type: "boolean" },
      file: { type: "string", default: fileURLToPath(new URL("../pins.toml", import.meta.url)) },
    },
  });
  const named = Object.keys(PUBLISHERS).filter((program) => values[program]);
  const before = readFileSync(values.file, "utf8");
  let text = before;
  for (const program of named.length > 0 ? named : Object.keys(PUBLISHERS)) {
    text = await refresh(text, program, values[program]);
  }
  if (text === before) console.log("The pins match what is published.");
  else if (values.check) process.exitCode = 1;
  else writeFileSync(values.file, text);
} catch (error) {
  console.error(`error: ${error.message}\nThe pins were not changed.`);
  process.exitCode = 1;
}
