/** The object or array that `text` is, or undefined when it is anything else. */
export function parseObject<T>(text: string): T | undefined {
  try {
    const value = JSON.parse(text);
    return typeof value === "object" && value ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The objects among a program's lines of output. */
export function jsonEvents<Event>(stdout: string): Event[] {
  return stdout.split("\n").flatMap((line) => parseObject<Event>(line) ?? []);
}
