import type { Change, Reading } from "../../contract/api/reading.ts";
import {
  type Board,
  type Engine,
  fetching,
  positionAt,
  type SeasonCommit,
  STALE_SECONDS,
  seasonCommits,
} from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import { type Score, scoreValue } from "../../rules/scores/score.ts";
import { listedScore } from "../../rules/scores/standing.ts";
import { shownStatus } from "../../rules/seasons/board.ts";
import { boardOf, labelOf, requireSeasonId } from "../../rules/seasons/season-id.ts";
import { timeText } from "../../rules/time.ts";
import type { Feature, Parts } from "../feature.ts";
import { GatheredSeason, playerIdsIn } from "../holders/gathered-season.ts";
import { type LiveSeason, withBans } from "../holders/live-season.ts";
import { type ChangedRecord, isMove, segmentChanges } from "./segment-changes.ts";

/** A page ends after this many records even if few of them changed anything. */
const RECORDS_PER_PAGE = 100_000;

export function changeFeature({ engine }: Parts): Feature {
  const { ledger } = engine.context;
  return {
    handlers: {
      async changes({ params, query: { after: given, limit } }) {
        if (given !== undefined) requireSeasonId(params.season, "after");
        const after = given ?? 0;
        const board = await engine.boards.get(boardOf(params.season));
        const season = await withBans(engine, board, await board.resolve(labelOf(params.season)));
        if (!(season instanceof GatheredSeason)) await engine.routes.awaitVersion(season, after);
        const reading = await fetching(() => readingOf(engine, board, season));
        const newest = reading.leaderboard_version;
        if (after > newest) {
          throw new Refusal(
            "version_not_reached",
            `${season.seasonId} is at version ${newest} here, not yet ${after}`,
            { leaderboard_version: newest },
          );
        }
        let changed: ChangedRecord[] = [];
        let [reached, records] = [after, 0];
        const start = await positionAt(ledger, season.entry, after, season.position);
        for await (const commit of after < newest ? seasonCommits(ledger, season.entry, start) : []) {
          changed = changed.concat(changedIn(commit));
          reached = commit.main.version;
          for (const batch of commit.batches) records += batch.commit.records.length;
          if (reached === newest || changed.length >= limit || records >= RECORDS_PER_PAGE) break;
        }
        const segments = await segmentChanges(ledger, season, changed);
        const playerIds = await playerIdsIn(
          season,
          changed.map(({ partition, record }) => ({ partition, player: record.player })),
        );
        const changes = changed.flatMap((change, i) =>
          change.record.status === "applied" || isMove(segments?.[i])
            ? [{ ...describeChange(season, change, playerIds[i]), ...segments?.[i] }]
            : [],
        );
        return { ...reading, changes, next_after: reached };
      },
    },
  };
}

/** A stale event leaves the score alone, but can still move its player to another segment. */
function changedIn({ main, batches }: SeasonCommit): ChangedRecord[] {
  const { version } = main;
  const committedAt = timeText(main.committedAt);
  const firsts = new Map(batches.toReversed().map(({ partition, commit }) => [partition, commit.first]));
  return batches.flatMap(({ partition, commit }) =>
    commit.records.flatMap((record): ChangedRecord[] => {
      const { status, before, after } = record;
      if ((status !== "applied" && status !== "stale") || !after || !(listedScore(before) || listedScore(after)))
        return [];
      return [{ version, committedAt, partition, first: firsts.get(partition) as number, record, after }];
    }),
  );
}

function describeChange(
  season: LiveSeason,
  { version, committedAt, record, after }: ChangedRecord,
  playerId: string | null,
): Change {
  const shown = (score: Score | undefined): Change["new_score"] => (score ? scoreValue(season.columns, score) : null);
  return {
    leaderboard_version: version,
    player_id: playerId,
    old_score: shown(listedScore(record.before)),
    new_score: shown(listedScore(after)),
    score_version: after.scoreVersion < 0 ? null : after.scoreVersion,
    event_id: record.erased ? null : record.id || null,
    committed_at: committedAt,
  };
}

/** What every read says about the newest version of a season. */
function readingOf(engine: Engine, board: Board, season: LiveSeason): Reading {
  const isGathered = season instanceof GatheredSeason;
  const freshness = isGathered ? 0 : engine.freshnessSeconds(season);
  return {
    season_id: season.seasonId,
    status: shownStatus(board.seasons, season.entry, engine.context.clock()),
    leaderboard_version: season.version,
    as_of: timeText(isGathered ? season.committedAt : season.versions.newestCommittedAt),
    freshness_seconds: freshness,
    stale: freshness > STALE_SECONDS,
    total_players: season.view().total,
  };
}
