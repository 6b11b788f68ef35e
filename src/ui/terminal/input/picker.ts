import { fuzzyFilter, Input, matchesKey, type SelectItem, SelectList } from "@earendil-works/pi-tui";
import kleur from "kleur";
import type { Size } from "../screen.ts";
import { oneLine, spread } from "../view/text.ts";
import { listTheme } from "../view/theme.ts";
import type { Dialog } from "./dialog.ts";

const ROWS = 8;

/** A list to choose from, narrowed by typing. */
export class Picker implements Dialog {
  readonly sharesKeys = false;
  private readonly filter = new Input();
  private readonly items: SelectItem[];
  private list: SelectList;

  constructor(
    private readonly title: string,
    items: readonly SelectItem[],
    current: string | undefined,
    private readonly answer: (value: string | undefined) => void,
  ) {
    this.items = items.map(({ value, label, description = "" }) => ({
      value,
      label: oneLine(label),
      description: oneLine(description),
    }));
    this.filter.focused = true;
    this.list = this.matching();
    this.list.setSelectedIndex(items.findIndex((item) => item.value === current));
  }

  handleInput(data: string): void {
    if (matchesKey(data, "escape") || matchesKey(data, "ctrl+c")) this.answer(undefined);
    else if (matchesKey(data, "up") || matchesKey(data, "down") || matchesKey(data, "enter"))
      this.list.handleInput(data);
    else {
      this.filter.handleInput(data);
      this.list = this.matching();
    }
  }

  render({ width }: Size): string[] {
    const rule = kleur.dim("─".repeat(width));
    const heading = spread(`  ${kleur.bold(this.title)}`, kleur.dim("type to filter · Enter · Esc"), width);
    return [rule, heading, ...this.filter.render(width), ...this.list.render(width), rule];
  }

  private matching(): SelectList {
    const items = fuzzyFilter(this.items, this.filter.getValue(), (item) => item.label);
    const list = new SelectList(items, ROWS, listTheme, { minPrimaryColumnWidth: 12, maxPrimaryColumnWidth: 44 });
    list.onSelect = (item) => this.answer(item.value);
    return list;
  }
}
