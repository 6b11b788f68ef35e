export async function findBooks(query) {
  const response = await fetch(`/api/books?${new URLSearchParams({ query })}`);
  if (!response.ok) throw new Error(`Search failed: ${response.status}`);
  return response.json();
}
