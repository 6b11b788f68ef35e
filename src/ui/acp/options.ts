// What an editor may set in a session. The protocol's options replace its modes, and an agent is to offer both.
import { RequestError, type SessionConfigOption, type SessionModeState } from "@agentclientprotocol/sdk";
import type { Conversation } from "../../agent/types.ts";
import { suggest } from "../../base/text.ts";
import { MODES } from "../../config/choices.ts";
import { closestEffort } from "../../model/client.ts";
import { MODE_MEANINGS } from "../modes.ts";

export function modesOf({ mode }: Conversation): SessionModeState {
  return { currentModeId: mode, availableModes: MODES.map((id) => ({ id, name: id, description: MODE_MEANINGS[id] })) };
}

export function optionsOf({ mode, effort, model }: Conversation): SessionConfigOption[] {
  const modes = MODES.map((value) => ({ value, name: value, description: MODE_MEANINGS[value] }));
  const options: SessionConfigOption[] = [
    { id: "mode", name: "Mode", category: "mode", type: "select", currentValue: mode, options: modes },
  ];
  const currentValue = closestEffort(effort, model.efforts);
  if (currentValue) {
    const levels = model.efforts.map((value) => ({ value, name: value }));
    options.push({
      id: "effort",
      name: "Effort",
      category: "thought_level",
      type: "select",
      currentValue,
      options: levels,
    });
  }
  return options;
}

function oneOf<T extends string>(values: readonly T[], wanted: unknown): T {
  const found = values.find((value) => value === wanted);
  if (!found) throw RequestError.invalidParams({ wanted }, suggest(String(wanted), values));
  return found;
}

export function setOption(conversation: Conversation, id: string, value: unknown): void {
  if (oneOf(["mode", "effort"], id) === "mode") conversation.setMode(oneOf(MODES, value));
  else conversation.setEffort(oneOf(conversation.model.efforts, value));
}
