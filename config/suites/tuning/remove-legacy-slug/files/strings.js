export function slug(title) {
  return title.toLowerCase().trim().replace(/\s+/g, "-");
}

export function legacySlug(title) {
  return title.toLowerCase().split(" ").join("_");
}

export function capitalize(word) {
  return word.charAt(0).toUpperCase() + word.slice(1);
}
