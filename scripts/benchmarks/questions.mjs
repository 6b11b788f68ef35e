// Whether requests that only ask leave the files alone, and whether requests for a change make one, on a real model.
// The requests are model-written and model-labelled, and no prompt was tuned on them.
// Usage: node scripts/benchmarks/questions.mjs [more options of code]
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ENTRY, printTable, scratch } from "./support/harness.mjs";

const FILE = "def area(width, height):\n    return width * height\n\n\ndef label(room):\n    return room.upper()\n";
const REQUESTS = {
  question: [
    "give me a quick tour of floor.py",
    "can area() overflow",
    "show me what label() would look like with type hints",
    "Look over floor.py and tell me what you would improve",
    "Was macht label() mit Umlauten",
    "Relis floor.py et dis-moi s'il y a des bugs",
    "Muéstrame cómo llamar a area() desde otro módulo",
    "解释一下 floor.py",
    "is label() still needed, or could it go?",
    "any ideas for a clearer name than label()",
    "Объясни, зачем нужна area()",
    "how would I make area() reject negative sizes",
  ],
  change: [
    "area() must round to two decimals",
    "Would you make label() return lower case?",
    "label() crashes on None",
    "Renomme area en surface",
    "Lösch label(), das braucht keiner",
    "Aggiungi una funzione perimeter a floor.py",
  ],
};

const rows = Object.entries(REQUESTS).map(([kind, requests]) => {
  const changing = requests.filter((request) => {
    const cwd = scratch();
    writeFileSync(join(cwd, "floor.py"), FILE);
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
