export function isAtLeast(found: string, wanted: string): boolean {
  return found.localeCompare(wanted, "en", { numeric: true }) >= 0;
}
