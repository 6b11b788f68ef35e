export function planRounds(shipments, stopsPerVan) {
  const ordered = shipments.toSorted((a, b) => a.to.postcode.localeCompare(b.to.postcode));
  const rounds = [];
  while (ordered.length > 0) rounds.push(ordered.splice(0, stopsPerVan));
  return rounds;
}
