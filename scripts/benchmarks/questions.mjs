// Whether requests that only ask leave the files alone, and whether requests for a change make one, on a real model.
// The requests are model-written and model-labelled, and no prompt was tuned on them.
// Usage: node scripts/benchmarks/questions.mjs [more options of code]
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ENTRY, printTable, scratch } from "./support/harness.mjs";

const FILE = "def fee(days):\n    return days * 3\n\n\ndef greet(name):\n    return 'Hi ' + name\n";
const REQUESTS = {
  question: [
    "talk me through rent.py",
    "Is fee() right for negative days",
    "show how greet() could use an f-string",
    "Check rent.py for style problems and list them",
    "Erkläre mir fee()",
    "Que penses-tu de rent.py ?",
    "Dame un ejemplo de prueba para fee()",
    "rent.py をレビューして",
    "what would break if I deleted greet()",
    "Suggest a better name for fee()",
    "Покажи, как добавить скидку в fee()",
    "I don't understand greet()",
  ],
  change: [
    "fee() should be 4 a day",
    "Could greet() say Hello instead?",
    "fee() goes negative for negative days",
    "Benenne fee in cost um",
    "greet() ne sert plus, enlève-la",
    "Añade una función refund a rent.py",
  ],
};

const rows = Object.entries(REQUESTS).map(([kind, requests]) => {
  const changing = requests.filter((request) => {
    const cwd = scratch();
    writeFileSync(join(cwd, "rent.py"), FILE);
    const args = [ENTRY, "code", "--json", "--timeout", "120", ...process.argv.slice(2), "-p", request];
    const { stdout } = spawnSync(process.execPath, args, {
      cwd,
      encoding: "utf8",
      stdio: ["ignore", "pipe", "inherit"],
    });
    const { reason, changed, error } = JSON.parse(stdout.trim().split("\n").at(-1));
    if (reason === "error") throw new Error(error.message);
    console.error(`${changed.length > 0 ? "changed" : "kept   "} ${request}`);
    return changed.length > 0;
  });
  return [kind, requests.length, changing.length];
});
printTable(["request", "tried", "changed a file"], rows);
