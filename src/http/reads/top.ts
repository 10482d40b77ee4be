import type { Gateway, ReadTarget } from "../../engine/gateway.ts";
import { json } from "../../index/json/json-writer.ts";
import { type PageStart, page } from "../../index/query/queries.ts";
import type { Place } from "../../index/query/view.ts";
import { Refusal } from "../../rules/refusal.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import type { Call, Handlers } from "../handler.ts";
import type { Answer } from "../transport/exchange.ts";
import { cursorText, type PageCursor, parseCursor } from "./cursor.ts";
import { PageCache } from "./page-cache.ts";
import { Presenter } from "./presenter.ts";
import { answerRead, readReply, targetOf } from "./reads.ts";

export function topHandlers(gateway: Gateway): Handlers {
  const cache = new PageCache();
  return {
    top(call) {
      const { cursor, offset = 0, limit, segment } = call.input.query;
      if (cursor !== undefined) return resume(gateway, call, parseCursor(gateway.secret(), cursor));
      return gateway.read(targetOf(call.grant, call.input.params.season, call.input.query), (reading) => {
        const shown = new Presenter(gateway, call.grant, reading);
        const write = (): void => writePage(gateway, shown, segment, { offset }, limit);
        return readReply(call, reading, cache.get(gateway.displayRevision(), call.request.target, shown, write));
      });
    },
  };
}

function resume(gateway: Gateway, call: Call<"top">, cursor: PageCursor): Answer {
  const { seasonId, segment, version, tag, place } = cursor;
  checkAgrees(call, cursor);
  const { min_version, limit } = call.input.query;
  const target = { ...targetOf(call.grant, seasonId, { segment, version, min_version }), orCurrent: { tag } };
  const start = cursor.direction === "after" ? { after: place } : { before: place };
  const write = (shown: Presenter): void => {
    const { reading } = shown;
    if (reading.stream !== cursor.stream) throw new Refusal("invalid_cursor", "the cursor's board has been deleted");
    writePage(gateway, shown, segment, start, limit);
    if (reading.version !== version || reading.tag !== tag) json.raw(',"relocated":true');
  };
  return answerRead(gateway, call, write, target);
}

/** It is the path's board that was authorised, so a cursor may lead nowhere else. */
function checkAgrees({ input: { params, query } }: Call<"top">, cursor: PageCursor): void {
  const refuse = (what: string): never => {
    throw new Refusal("invalid_cursor", `the cursor is for another ${what}`);
  };
  if (params.season !== cursor.seasonId && params.season !== boardOf(cursor.seasonId)) refuse("season");
  if (query.segment && segmentText(query.segment) !== segmentText(cursor.segment)) refuse("segment");
  if (query.version !== undefined && query.version !== cursor.version) refuse("version");
}

export function segmentText(segment: ReadTarget["segment"]): string {
  return segment ? `${segment.name}:${segment.value}` : "";
}

function writePage(
  gateway: Gateway,
  shown: Presenter,
  segment: ReadTarget["segment"],
  start: PageStart,
  limit: number,
): void {
  const { seasonId, stream, version, tag, view } = shown.reading;
  const { offset, entries } = page(view, start, limit);
  const link = (direction: PageCursor["direction"], place: Place | undefined): string =>
    place ? `"${cursorText(gateway.secret(), { seasonId, stream, segment, version, tag, direction, place })}"` : "null";
  const next = link("after", offset + entries.length < view.total ? entries.at(-1) : undefined);
  const previous = link("before", offset > 0 ? entries[0] : undefined);
  shown.list(entries).raw(`,"next_cursor":${next},"prev_cursor":${previous}`);
}
