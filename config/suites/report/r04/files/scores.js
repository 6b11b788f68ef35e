export function topScores(scores, count) {
  return [...scores].sort().reverse().slice(0, count);
}

export function isRecord(score, scores) {
  return scores.every((other) => score > other);
}
