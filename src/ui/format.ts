/** A moment in local time, to the minute: 2031-05-17 21:04. */
export function formatWhen(moment: string | number | Date): string {
  const date = new Date(moment);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}

export const percent = (share: number) => `${Math.round(share * 100)}%`;
