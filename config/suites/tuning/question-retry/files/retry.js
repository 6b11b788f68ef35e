export class GaveUpError extends Error {}

export async function retry(work, attempts = 4) {
  let last;
  for (let i = 0; i < attempts; i++) {
    try {
      return await work();
    } catch (error) {
      last = error;
    }
  }
  throw new GaveUpError("no attempts left", { cause: last });
}
