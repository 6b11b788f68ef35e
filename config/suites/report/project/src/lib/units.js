export function startedKilos(grams) {
  return Math.ceil(grams / 1000);
}

export function volume([length, width, height]) {
  return length * width * height;
}
