export function pageCount(total, perPage) {
  return Math.floor(total / perPage);
}

export function pageOf(items, page, perPage) {
  const start = (page - 1) * perPage;
  return items.slice(start, start + perPage);
}
