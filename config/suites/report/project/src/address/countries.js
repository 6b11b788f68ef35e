export const COUNTRIES = {
  NL: "Netherlands",
  BE: "Belgium",
  DE: "Germany",
  FR: "France",
  CH: "Switzerland",
};
