import type { SelectListTheme } from "@earendil-works/pi-tui";
import kleur from "kleur";

export const listTheme: SelectListTheme = {
  selectedPrefix: kleur.cyan,
  selectedText: kleur.cyan,
  description: kleur.dim,
  scrollInfo: kleur.dim,
  noMatch: () => kleur.dim("  Nothing matches."),
};
