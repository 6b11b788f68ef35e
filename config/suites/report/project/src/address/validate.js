import { COUNTRIES } from "./countries.js";
import { isPostcode } from "./postcodes.js";

export function addressProblems(address) {
  const problems = ["name", "street", "city"].filter((field) => !address[field]?.trim());
  if (!COUNTRIES[address.country]) problems.push("country");
  else if (!isPostcode(address.country, address.postcode ?? "")) problems.push("postcode");
  return problems;
}
