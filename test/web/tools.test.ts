// Every address here is a loopback server that the test has started.
import dns from "node:dns";
import { once } from "node:events";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { fetch, pinnedDispatcher } from "../../src/base/http.ts";
import { jsonLines, satyrn, scratch } from "../support/cli.ts";
import { mockServer } from "../support/mock-server.ts";

/** Serves `routes`: from a path to [status, headers, body], or to a handler. */
async function site(routes) {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push(request);
    const route = routes[request.url.split("?")[0]] ?? [404];
    if (typeof route === "function") route(response);
    else response.writeHead(route[0], route[1]).end(route[2]);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  const { port } = server.address();
  return { seen, port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}` };
}

const html = (body, type = "text/html") => [200, { "content-type": type }, body];
const moved = (location) => [302, { location }];
const get = (url, more) => ({ name: "fetch", arguments: { url, ...more } });

/** Has a scripted model make `calls`, and returns what it was told of each. */
async function results(
  calls,
  { web = "", hosts = [], allow = ["fetch"], deny = [], dialect = "native", enabled = true },
) {
  const said = (call) => (dialect === "text" ? JSON.stringify(call) : { calls: [call] });
  const model = await mockServer([...calls.map(said), "Done."]);
  onTestFinished(() => model.close());
  const lists = { "web.private_hosts": hosts, "permissions.allow": allow, "permissions.deny": deny };
  const lines = Object.entries(lists).map(([key, list]) => `${key} = ${JSON.stringify(list)}`);
  const home = scratch({ "settings.toml": [...lines, enabled ? "web.enabled = true" : "", web].join("\n") });
  const args = [
    "code",
    "-p",
    "What does it say?",
    "--json",
    "--base-url",
    model.url,
    "-m",
    "any",
    "--dialect",
    dialect,
  ];
  const { stdout, stderr } = await satyrn(args, { home });
  expect(stdout, stderr).not.toBe("");
  const told = jsonLines(stdout).flatMap(({ type, content }) => (type === "tool_result" ? content : []));
  return { told, first: JSON.stringify(model.requests[0]) };
}

test("the web is off until it is turned on", async () => {
  const { url, host, seen } = await site({ "/": html("Hello") });
  const { first } = await results([get(url)], { hosts: [host], enabled: false });
  expect(first).not.toMatch(/fetch|web_search/);
  expect(seen).toEqual([]);
});

test.each(["native", "text"])("a page is read as Markdown in the %s dialect", async (dialect) => {
  const { url, host } = await site({ "/old": moved("/new"), "/new": html('<h1>Hi</h1><a href="next">On</a>') });
  const { told, first } = await results([get(`${url}/old`)], { hosts: [host], dialect });
  expect(first).toContain("Read a web page");
  expect(first).not.toContain("web_search");
  expect(told).toEqual([`# Hi\n\n[On](${url}/next)`]);
});

test("the first use asks, so with nobody there nothing is sent", async () => {
  const { url, host, seen } = await site({ "/": html("Hello") });
  const calls = [get(url), { name: "web_search", arguments: { query: "a" } }];
  const { told } = await results(calls, { hosts: [host], allow: [], web: `web.searxng = "${url}"` });
  expect(told).toEqual([expect.stringContaining("needs approval"), expect.stringContaining("needs approval")]);
  expect(seen).toEqual([]);
});

test("an address that is not public is refused: as written, once resolved, and after a redirect", async () => {
  const hidden = await site({ "/": html("Private") });
  const open = await site({ "/": moved(hidden.url) });
  const { told } = await results([get(hidden.url), get(`http://localhost:${hidden.port}`), get(open.url)], {
    hosts: [open.host],
  });
  expect(told).toEqual(Array(3).fill(expect.stringContaining("not a public address")));
  expect([open.seen.length, hidden.seen.length]).toEqual([1, 0]);
});

test("the connection goes to the address that was checked, with no second look-up", async () => {
  const { port } = await site({ "/": html("Hello") });
  const url = new URL(`http://localhost:${port}`);
  const lookup = vi.spyOn(dns, "lookup");
  onTestFinished(() => lookup.mockRestore());
  const dispatcher = await pinnedDispatcher(url, [{ address: "127.0.0.1", family: 4 }]);
  expect(await (await fetch(url, { dispatcher })).text()).toBe("Hello");
  expect(lookup).not.toHaveBeenCalled();
  await (await fetch(url)).text();
  expect(lookup).toHaveBeenCalled();
  await dispatcher.destroy();
});

test("a redirect gets no further than the rules allow", async () => {
  const other = await site({ "/": html("Other") });
  const open = await site({ "/away": moved(other.url), "/in": moved("/admin"), "/loop": moved("/loop") });
  const { told } = await results(
    ["away", "in", "loop"].map((path) => get(`${open.url}/${path}`)),
    {
      hosts: [open.host, other.host],
      allow: [`fetch(${open.host})`],
      deny: [`fetch(${open.url}/admin)`],
    },
  );
  expect(told[0]).toContain(`It redirects to ${other.url}/\nFetch that address.`);
  expect(told[1]).toContain("forbids it");
  expect(told[2]).toContain("more than 8 times");
  expect([...other.seen, ...open.seen.filter(({ url }) => url === "/admin")]).toEqual([]);
});

test("a long page is read in parts from one download", async () => {
  const lines = Array.from({ length: 5000 }, (_, at) => `line ${at + 1}`).join("\n");
  const { url, host, seen } = await site({ "/": html(lines, "text/plain") });
  const { told } = await results([get(url), get(url, { offset: 4999 }), get(url, { find: "LINE 3000" })], {
    hosts: [host],
  });
  expect(told[0]).toMatch(/^line 1\n.*\[Lines 1-\d+ of 5000. Go on with offset \d+.\]$/s);
  expect(told[1]).toBe("line 4999\nline 5000\n[Lines 4999-5000 of 5000.]");
  expect(told[2]).toMatch(/^line 3000\n/);
  expect(seen).toHaveLength(1);
});

test("a page is cut at the size limit, however well it compresses, and read in its own encoding", async () => {
  const { url, host } = await site({
    "/packed": [200, { "content-type": "text/plain", "content-encoding": "gzip" }, gzipSync("word\n".repeat(4e6))],
    "/latin": html(Buffer.from('<meta charset="iso-8859-1"><p>café\x1b[2J</p>', "latin1")),
  });
  const { told } = await results([get(`${url}/packed`, { offset: 400_001 }), get(`${url}/latin`)], { hosts: [host] });
  expect(told).toEqual(["[Only the first 2 MB were fetched.]\n[Lines 400001-400001 of 400001.]", "café"]);
});

test("a missing page, a picture and a server that stalls each fail in plain words", async () => {
  const { url, host } = await site({ "/a.png": html("PNG", "image/png"), "/slow": (response) => response.write("a") });
  const calls = ["gone", "a.png", "slow"].map((path) => get(`${url}/${path}`));
  const { told } = await results(calls, { hosts: [host], web: "web.timeout = 3" });
  expect(told[0]).toContain("HTTP 404");
  expect(told[1]).toContain("not a page of text (image/png)");
  expect(told[2]).toContain("no full answer in 3 s");
});

test.each(["native", "text"])("search goes through the person's SearXNG in the %s dialect", async (dialect) => {
  const found = {
    results: [{ title: "First\nhit", url: "https://example.com/1", content: "About it." }, { url: null }],
  };
  const { host, seen } = await site({ "/sx/search": html(JSON.stringify(found), "application/json") });
  const call = { name: "web_search", arguments: { query: "a&format=html #é" } };
  const { told } = await results([call], { dialect, web: `web.searxng = "http://me:p%40ss@${host}/sx/"` });
  expect(told).toEqual(["First hit\nhttps://example.com/1\nAbout it."]);
  expect(seen[0].url).toBe("/sx/search?q=a%26format%3Dhtml+%23%C3%A9&format=json");
  expect(seen[0].headers.authorization).toBe(`Basic ${btoa("me:p@ss")}`);
});

test("a SearXNG with JSON turned off is explained", async () => {
  const { url } = await site({ "/search": [403] });
  const { told } = await results([{ name: "web_search", arguments: { query: "a" } }], {
    web: `web.searxng = "${url}"`,
  });
  expect(told[0]).toContain("add json to search.formats");
});
