/** The values of a segment, a page at a time. A page names no player, so every reader sees the same. */
import type { Gateway } from "../../engine/gateway.ts";
import type { ValueCount } from "../../index/groups/group-views.ts";
import { json } from "../../index/json/json-writer.ts";
import type { Rankings } from "../../index/query/rankings.ts";
import type { Handlers } from "../handler.ts";
import { cursorOf, cursorText, refuseCursor, relocation, resumedTarget } from "./cursor.ts";
import { PLAYERS, type Presenter } from "./presenter.ts";
import { answerRead } from "./reads.ts";

export function segmentValueHandlers(gateway: Gateway): Handlers {
  return {
    segmentValues(call) {
      const { name } = call.input.params;
      const { limit, prefix = "", cursor: text } = call.input.query;
      const cursor = text === undefined ? undefined : cursorOf(gateway.secret(), call, "values", text);
      if (cursor && cursor.segment?.name !== name) refuseCursor("segment");
      const write = ({ reading }: Presenter): void => {
        const relocated = cursor ? relocation(cursor, reading) : "";
        const { seasonId, stream, version, tag, rankings } = reading;
        const found = valuesStarting(rankings, name, prefix, cursor?.segment?.value, limit + 1);
        const segment = found.length > limit && { name, value: found[limit - 1].value };
        const next = segment
          ? cursorText(gateway.secret(), {
              list: "values",
              seasonId,
              stream,
              segment,
              version,
              tag,
              direction: "after",
            })
          : null;
        json.raw(`"values":${JSON.stringify(found.slice(0, limit))},"next_cursor":${JSON.stringify(next)}${relocated}`);
      };
      return answerRead(gateway, call, PLAYERS, write, cursor && resumedTarget(call, cursor));
    },
  };
}

/** In byte order, the values with a prefix are the prefix itself and a run of those that follow it. */
function valuesStarting(
  rankings: Rankings,
  name: string,
  prefix: string,
  after: string | undefined,
  limit: number,
): ValueCount[] {
  const players = prefix && after === undefined ? rankings.view({ name, value: prefix }).total : 0;
  const following = rankings.values(name, after ?? prefix, limit).filter(({ value }) => value.startsWith(prefix));
  return players > 0 ? [{ value: prefix, players }, ...following] : following;
}
