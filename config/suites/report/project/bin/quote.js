import { formatEuros } from "../src/lib/euros.js";
import { quote } from "../src/pricing/quote.js";

const [country, grams] = process.argv.slice(2);
console.log(formatEuros(quote({ grams: Number(grams), cm: [10, 10, 10] }, country, "standard")));
