import { quote } from "../pricing/quote.js";

export function getPrice({ grams, size = "10x10x10", country, service = "standard" }) {
  return { cents: quote({ grams: Number(grams), cm: size.split("x").map(Number) }, country, service) };
}
