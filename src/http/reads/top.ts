import type { Gateway } from "../../engine/gateway.ts";
import type { JsonWriter } from "../../index/json/json-writer.ts";
import { type PageStart, page } from "../../index/query/queries.ts";
import type { Place } from "../../index/query/view.ts";
import type { Call, Handlers } from "../handler.ts";
import type { Answer } from "../transport/exchange.ts";
import { cursorOf, cursorText, type PageCursor, relocation, resumedTarget } from "./cursor.ts";
import type { Listing, Ranking } from "./listing.ts";
import { PageCache } from "./page-cache.ts";
import { PLAYERS } from "./presenter.ts";
import { answerRead, readReply, targetOf } from "./reads.ts";
import { TEAMS } from "./team-reads.ts";

type TopCall = Call<"top" | "teamsTop">;

export function topHandlers(gateway: Gateway): Handlers {
  const cache = new PageCache();
  function top(call: TopCall, ranking: Ranking): Answer {
    const { cursor, offset = 0, limit } = call.input.query;
    if (cursor !== undefined) return resume(gateway, call, ranking, cursor);
    const target = targetOf(call.grant, call.input.params.season, call.input.query, ranking.name);
    return gateway.read(target, (reading) => {
      const shown = ranking.show(gateway, call.grant, reading);
      const write = (): unknown =>
        writePage(gateway, shown, { list: ranking.name, segment: target.segment }, { offset }, limit);
      return readReply(call, reading, cache.get(gateway.displayRevision(), call.request.target, shown, write));
    });
  }
  return { top: (call) => top(call, PLAYERS), teamsTop: (call) => top(call, TEAMS) };
}

function resume(gateway: Gateway, call: TopCall, ranking: Ranking, text: string): Answer {
  const cursor = cursorOf(gateway.secret(), call, ranking.name, text);
  const place = cursor.place as Place;
  const start = cursor.direction === "after" ? { after: place } : { before: place };
  const write = (shown: Listing): void => {
    const relocated = relocation(cursor, shown.reading);
    writePage(gateway, shown, cursor, start, call.input.query.limit).raw(relocated);
  };
  return answerRead(gateway, call, ranking, write, resumedTarget(call, cursor, cursor.segment));
}

function writePage(
  gateway: Gateway,
  shown: Listing,
  { list, segment }: Pick<PageCursor, "list" | "segment">,
  start: PageStart,
  limit: number,
): JsonWriter {
  const { seasonId, stream, version, tag } = shown.reading;
  const { offset, entries } = page(shown.view, start, limit);
  const link = (direction: PageCursor["direction"], place: Place | undefined): string =>
    place
      ? `"${cursorText(gateway.secret(), { list, seasonId, stream, segment, version, tag, direction, place })}"`
      : "null";
  const next = link("after", offset + entries.length < shown.view.total ? entries.at(-1) : undefined);
  const previous = link("before", offset > 0 ? entries[0] : undefined);
  return shown.list(entries).raw(`,"next_cursor":${next},"prev_cursor":${previous}`);
}
