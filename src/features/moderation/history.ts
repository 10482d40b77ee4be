import type { AdjustmentRecord, EventRecord } from "../../contract/api/history.ts";
import { fetching, versionOfRecord } from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Feature, Parts } from "../feature.ts";
import { type ReadableSeason, readable } from "../standings/stored-seasons.ts";
import {
  adjustmentPage,
  type Ends,
  endsOf,
  historyPage,
  type JudgedRecord,
  type PageRequest,
  type RecordPage,
  reviewPage,
} from "./record-pages.ts";
import { shownAdjustment, shownEvent, shownRecord } from "./shown-records.ts";

type Paging = { readonly cursor?: string; readonly limit: number };
type Show<T> = (season: ReadableSeason, record: JudgedRecord) => T;

export function historyFeature({ engine }: Parts): Feature {
  const { ledger } = engine.context;

  async function list<T extends EventRecord | AdjustmentRecord>(
    target: string,
    { cursor, limit }: Paging,
    read: (request: PageRequest) => Promise<RecordPage>,
    show: Show<T>,
  ): Promise<{ season_id: string; next_cursor: string | null; items: T[] }> {
    const { season } = await readable(engine, cursor === undefined ? target : seasonOfCursor(target, cursor));
    const { records, next } = await read({
      season,
      limit,
      ends: cursor === undefined ? cursor : parseCursor(season, cursor),
    });
    const versions = new Map<string, number>();
    const items: T[] = [];
    for (const judged of records) {
      const { partition, number, version: stated } = judged;
      const commit = `${partition} ${stated}`;
      const version = versions.get(commit) ?? (await versionOfRecord(ledger, season.entry, partition, number, stated));
      versions.set(commit, version);
      items.push(await fetching(() => show(season, { ...judged, version })));
    }
    return { season_id: season.seasonId, next_cursor: next ? cursorText(season, next) : null, items };
  }

  return {
    handlers: {
      async history({ params: { season, player }, query }) {
        const { items, ...page } = await list(
          season,
          query,
          (request) => historyPage(ledger, request, player),
          shownRecord,
        );
        return { ...page, records: items };
      },
      async listAdjustments({ params: { season }, query }) {
        const filter = {
          kind: query.kind,
          playerId: query.player_id,
          ruleVersion: query.rule_version,
          author: query.author,
        };
        const { items, ...page } = await list(
          season,
          query,
          (request) => adjustmentPage(ledger, request, filter),
          shownAdjustment,
        );
        return { ...page, adjustments: items };
      },
      async listReviews({ params: { season }, query }) {
        const { items, ...page } = await list(
          season,
          query,
          (request) => reviewPage(ledger, request, query.status),
          shownEvent,
        );
        return { ...page, events: items };
      },
    },
  };
}

/** A cursor names its season, so that a list of a bare board name goes on where it was when the next season opens. */
function cursorText({ seasonId, entry }: ReadableSeason, ends: Ends): string {
  return [seasonId, entry.stream, ...ends].join("~");
}

function seasonOfCursor(target: string, cursor: string): string {
  const [seasonId] = cursor.split("~");
  if (seasonId === target || seasonId.startsWith(`${target}.`)) return seasonId;
  throw badCursor();
}

function parseCursor(season: ReadableSeason, cursor: string): Ends {
  const ends = cursor.split("~").slice(2).map(Number);
  const newest = endsOf(season);
  const fits = ends.length === newest.length && ends.every((end) => Number.isSafeInteger(end) && end >= 0);
  if (!fits || cursor !== cursorText(season, ends)) throw badCursor();
  if (ends.some((end, partition) => end > newest[partition]))
    throw new Refusal("version_not_reached", "the cursor is ahead of this node's copy of the season");
  return ends;
}

function badCursor(): Refusal {
  return new Refusal("invalid_cursor", "the cursor is not one that this season gave out");
}
