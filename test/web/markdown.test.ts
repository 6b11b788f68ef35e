import { expect, test } from "vitest";
import { toMarkdown } from "../../src/tools/web/markdown.ts";

const convert = (html) => toMarkdown(html, new URL("https://example.com/docs/page"));

test("the main content is kept, without menus, scripts or escapes", () => {
  const page = `<title>Site</title><div>Sidebar</div><main><nav>Menu</nav><h1>read_csv<a href="#top">¶</a></h1>
    <script>alert(1)</script><p>See <a href="../api">the API</a> <img src="data:image/png;base64,AAAA" alt="now"></p></main>`;
  expect(convert(page)).toBe("# read_csv\n\nSee [the API](https://example.com/api) now");
});

test("a page with no main part keeps its title and body", () => {
  expect(convert("<head><title>Notes</title><style>p{}</style></head><p>One<footer>Legal</footer>")).toBe(
    "Notes\n\nOne",
  );
});

test("code keeps its lines and language, even when it holds a fence", () => {
  expect(convert('<pre><code class="language-py"><span>if</span> a &lt; b:\n    "```"\n</code></pre>')).toBe(
    '````py\nif a < b:\n    "```"\n````',
  );
});

test("a table keeps its columns", () => {
  const table =
    "<table><thead><tr><th></th><th>b</th></tr></thead><tbody><tr><td>1|2</td><td><p>3</p></td></tr></tbody></table>";
  expect(convert(table)).toBe("| - | b |\n| --- | --- |\n| 1\\|2 | 3 |");
});
