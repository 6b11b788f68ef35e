import { readFileSync } from "node:fs";

const read = (name) => JSON.parse(readFileSync(new URL(`../config/${name}.json`, import.meta.url), "utf8"));

export const options = { ...read("base"), ...(process.env.DEPOT ? read(`depots/${process.env.DEPOT}`) : {}) };
