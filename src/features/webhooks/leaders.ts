/** Watches for new leaders from outside the write path. The number of the last leader announced is stored with the notice. */
import { type Context, type Engine, fetching, readRecords, type Season } from "../../engine/index.ts";
import { ranks } from "../../index/query/queries.ts";
import { scoreJson } from "../../rules/scores/score.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import { GatheredSeason } from "../holders/gathered-season.ts";
import type { LiveSeason } from "../holders/live-season.ts";
import type { Placement } from "../placement.ts";
import { lastRecords } from "../players/lookup/members.ts";
import { playerIdOf } from "../rewards/claims.ts";
import type { LeaderNews } from "./delivery.ts";
import { type Outbox, type Subscription, wants } from "./outbox.ts";

const LEADER = "leader";
const SEASONS_AT_ONCE = 256;

interface LastLeader {
  readonly player: number;
  readonly version: number;
}

export class LeaderWatch {
  readonly #boards: Engine["boards"];
  readonly #context: Context;
  readonly #outbox: Outbox;
  readonly #placement: Placement;
  /** For each season, its last change that has been looked at. */
  readonly #seen = new WeakMap<Season, number>();

  constructor({ boards, context }: Engine, outbox: Outbox, placement: Placement) {
    this.#boards = boards;
    this.#context = context;
    this.#outbox = outbox;
    this.#placement = placement;
  }

  async look(): Promise<void> {
    const watching = this.#outbox.subscriptions().filter(({ events }) => events.includes("leader.changed"));
    if (watching.length === 0) return;
    const changed = [...this.#context.loadedSeasons.allParts()].filter(
      (season) => lastChange(season) > (this.#seen.get(season) ?? 0),
    );
    for (const pause = this.#context.pacer.start(); changed.length > 0; await pause())
      await Promise.all(changed.splice(0, SEASONS_AT_ONCE).map((season) => this.#lookAt(season, watching)));
  }

  async #lookAt(season: Season, watching: readonly Subscription[]): Promise<void> {
    const changed = lastChange(season);
    const wanting = watching.filter((subscription) => wants(subscription, "leader.changed", season.seasonId));
    if (wanting.length > 0 && !(await this.#placement.ownsBoard(season.entry.boardId))) return;
    if (wanting.length === 0 || (await this.#tell(season, wanting))) this.#seen.set(season, changed);
  }

  /** Announces a season's leader if they are new. False if the season must be looked at again. */
  async #tell(held: Season, wanting: readonly Subscription[]): Promise<boolean> {
    const { documents } = this.#context.store;
    const key = `${held.entry.stream}`;
    const stored = await documents.get(LEADER, key);
    const told = stored && (JSON.parse(stored.body as string) as LastLeader);
    if (held.disposed || held.version < (told?.version ?? 0)) return false;
    const season = held.isWhole
      ? held
      : await GatheredSeason.of(await this.#boards.get(boardOf(held.seasonId)), held.entry);
    const news = await fetching(() => leaderNews(season, told));
    if (!news) return true;
    // A webhook is not told of a leader from before it was made. One dated in the future was made by a wrong clock.
    const since = told ? Infinity : await this.#lastRecordedAt(season, news.player);
    const deliveries = this.#outbox.deliveries(
      news,
      news.version,
      wanting.filter(({ createdAt }) => createdAt <= since || createdAt > this.#context.clock()),
    );
    const body = JSON.stringify({ player: news.player, version: news.version } satisfies LastLeader);
    const leader = { kind: LEADER, key, body, expect: stored?.revision ?? 0 };
    return (await documents.write([leader, ...deliveries])) !== undefined;
  }

  async #lastRecordedAt(season: LiveSeason, number: number): Promise<number> {
    const { partitions } = season;
    const { stream, number: partition } = partitions[number % partitions.length];
    const [last] = await lastRecords(season, [{ partition, player: Math.floor(number / partitions.length) }]);
    return (await readRecords(this.#context.ledger, stream, [last])).get(last)?.committedAt ?? Infinity;
  }
}

/** Where other nodes hold some of the partitions, any version may have changed the leader. */
function lastChange({ isWhole, milestones, version }: Season): number {
  return isWhole ? milestones.changed : version;
}

/** The news of a new leader, if there is one. A player who only ties with the leader has not taken the lead. */
function leaderNews(season: LiveSeason, told: LastLeader | undefined): LeaderNews | undefined {
  const view = season.view();
  const [first] = view.slice(0, 1);
  if (!first || first.player === told?.player) return undefined;
  if (told) {
    const playerId = playerIdOf(season, told.player);
    if (playerId !== null && ranks(view, [playerId])[0]?.rank === 1) return undefined;
  }
  const { seasonId, version, entry, columns } = season;
  const score = scoreJson(columns, first.score);
  return { type: "leader.changed", seasonId, version, stream: entry.stream, player: first.player, score };
}
