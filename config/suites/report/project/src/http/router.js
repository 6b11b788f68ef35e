import { Refusal } from "../lib/refusal.js";
import { getPrice } from "./price.js";
import { getTracking } from "./track.js";

const ROUTES = { "/price": getPrice, "/track": getTracking };

export function route(url) {
  const handler = ROUTES[url.pathname];
  if (!handler) return { status: 404, body: { error: "not found" } };
  try {
    return { status: 200, body: handler(Object.fromEntries(url.searchParams)) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { status: 422, body: { error: error.message } };
  }
}
