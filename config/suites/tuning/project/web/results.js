import { escapeHtml } from "./escape.js";

export function resultList(books) {
  if (books.length === 0) return "<li>Nothing found</li>";
  return books.map((book) => `<li>${escapeHtml(book.title)}</li>`).join("");
}
