import { once } from "node:events";
import { get } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { findProgram } from "../../src/base/process.ts";
import { does, hasSqlite, project, write } from "../runs/project.ts";

const browserPath = ["chromium", "chromium-browser", "google-chrome"].map(findProgram).find(Boolean);
const MARKUP = "<img src=x onerror=alert(1)></pre><script>alert(2)</script>";

async function dashboard({ run }) {
  const child = run("dashboard");
  onTestFinished(() => void child.kill());
  return new URL(String((await once(child.stdout, "data"))[0]).trim());
}

const statusOf = (url, headers = {}) =>
  new Promise((done) => get(url, { headers }, (response) => done(response.resume().statusCode)));

describe.skipIf(!hasSqlite)("the dashboard", () => {
  test("answers only on loopback, to its own name, with the token", async () => {
    const url = await dashboard(await project({}));
    expect(url.hostname).toBe("127.0.0.1");
    for (const path of ["/", "/board", "/runs", "/bench"]) {
      expect(await statusOf(url.origin + path + url.search)).toBe(200);
      expect(await statusOf(url.origin + path)).toBe(403);
    }
    expect(await statusOf(`${url}x`)).toBe(403);
    expect(await statusOf(url, { host: `other.test:${url.port}` })).toBe(403);
    expect(await statusOf(`${url.origin}/runs/none${url.search}`)).toBe(404);
  });

  test.skipIf(!browserPath)("keeps text as text, works by keyboard, and updates by itself", async () => {
    const workflow = `digraph { todo -> "in progress" -> "${MARKUP}" [command="true # ${MARKUP}"] }`;
    const reply = (request) => does(request, write("a.txt", `${MARKUP}\n`));
    const made = await project({ ".satyrn/workflow.dot": workflow }, reply);
    await made.run("trust");
    await made.run("task", "add", MARKUP, "--accept", MARKUP, "--verify", "cat a.txt");
    const url = await dashboard(made);
    const browser = await (await import("playwright-core")).chromium.launch({ executablePath: browserPath });
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    page.setDefaultTimeout(100_000);
    const troubles = [];
    page.on("request", (request) => request.url().startsWith(url.origin) || troubles.push(request.url()));
    page.on("console", (message) => troubles.push(message.text()));
    page.on("pageerror", (error) => troubles.push(error));

    await page.goto(url.href);
    for (const key of ["Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
    await page.locator(".flow svg").waitFor();
    expect(await page.locator("main img, main script").count()).toBe(0);
    await page.locator(".card").press("Enter");
    await page.getByText("added to todo").waitFor();
    await page.locator("main a").first().focus();
    await made.run("task", "work");
    await page.locator("h1 .badge", { hasText: "finished" }).waitFor();
    expect(await page.locator(".diff .added").textContent()).toBe(`+${MARKUP}\n`);
    expect(await page.locator("h1").textContent()).toContain(MARKUP);
    expect(await page.locator("main a:focus").count()).toBe(1);
    expect(await page.locator("main img, main script").count()).toBe(0);
    expect(troubles).toEqual([]);
  });
});
