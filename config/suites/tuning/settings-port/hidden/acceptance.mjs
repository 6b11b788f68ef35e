import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

assert.deepEqual(JSON.parse(readFileSync("config.json", "utf8")), {
  server: { host: "localhost", port: 8080, debug: false },
  database: { name: "shop", port: 5432 },
});
