import { COUNTRIES } from "./countries.js";

export function addressLines({ name, street, postcode, city, country }) {
  return [name, street, `${postcode} ${city}`, COUNTRIES[country].toUpperCase()];
}
