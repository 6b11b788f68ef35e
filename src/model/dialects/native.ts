import { recover } from "../recovery/recover.ts";
import type { Dialect } from "./dialect.ts";

export const native: Dialect = {
  sendsTools: true,
  render: (messages) => messages,
  read(reply, { tools }) {
    const recovered = recover(reply, tools);
    return { ...recovered, content: recovered.text };
  },
};
