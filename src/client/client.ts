import type { SentAdjustment } from "../contract/api/adjustments.ts";
import type { Board } from "../contract/api/boards.ts";
import type { TeamList } from "../contract/api/groups.ts";
import type { League } from "../contract/api/leagues.ts";
import type { SentMerge } from "../contract/api/merges.ts";
import type { SentProfileChange } from "../contract/api/players.ts";
import type { Entry, EntryList, PlayerRank, Reading } from "../contract/api/reading.ts";
import type { BoardResults, Receipt, Result, SentEvent } from "../contract/api/writing.ts";
import { LIMITS } from "../contract/limits.ts";
import type { Output, Sent } from "../contract/operations.ts";
import type { Rejected } from "../contract/problem.ts";
import type { OperationName } from "../contract/routes.ts";
import type { SentSettings } from "../contract/settings.ts";
import { Api } from "./api.ts";
import { Batcher } from "./batcher.ts";
import { sendInParts } from "./body-size.ts";
import { RankledgerError, refusal } from "./error.ts";
import { IdSource } from "./id-source.ts";
import type { CallOptions } from "./transport.ts";
import { type Versioned, WrittenVersions } from "./written-versions.ts";

/** Large enough to make HTTP's cost vanish, and small enough that several batches overlap. */
const EVENTS_PER_BATCH = 2000;

export type PlayerId = string | number;
export type Query<N extends OperationName> = NonNullable<Sent<N>["query"]>;
export type ViewOptions = Query<"rank">;
type ReadOptions = Pick<Query<"top">, "version" | "min_version" | "cursor">;
type Unranked = Versioned & { readonly code: "not_ranked" };

/** An event whose id and time may be left to the client. */
export type NewEvent = Omit<SentEvent, "event_id" | "completed_at"> & {
  readonly event_id?: SentEvent["event_id"];
  readonly completed_at?: string | Date;
};

type OptionalId<A> = A extends SentAdjustment ? Omit<A, "adjustment_id"> & Partial<Pick<A, "adjustment_id">> : never;
export type NewAdjustment = OptionalId<SentAdjustment>;

export type NewMerge = Omit<SentMerge, "merge_id"> & Partial<Pick<SentMerge, "merge_id">>;

/** The everyday calls of a game. Each `season` is a season id or a board's name. */
export class Client extends Api {
  readonly #ids = new IdSource();
  readonly #written = new WrittenVersions();
  readonly #submits = new Batcher<SentEvent, Result>(EVENTS_PER_BATCH);
  readonly #multiSubmits = new Batcher<SentEvent & { boards: string[] }, BoardResults | Rejected>(EVENTS_PER_BATCH);
  readonly #lookups = new Batcher<PlayerId, PlayerRank | null>(LIMITS.playersPerLookup);

  putBoard(board: string, settings: SentSettings = {}, query?: Query<"putBoard">): Promise<Board> {
    return this.call("putBoard", { params: { board }, query, body: settings });
  }

  async deleteBoard(board: string, query?: Query<"deleteBoard">): Promise<void> {
    await this.call("deleteBoard", { params: { board }, query });
    this.#written.forget(board);
  }

  /** Records one result, and throws if it is rejected. Concurrent calls share a request. */
  async submit(season: string, event: NewEvent, options: Query<"applyScores"> = {}): Promise<Receipt> {
    // One event is atomic as it is, and must not tie together the calls that share its request.
    const { atomic: _, ...query } = options;
    const result = await this.#submits.add(
      `${season} ${query.rank} ${query.replay} ${query.dry_run}`,
      this.#complete(event),
      async (events) => resultsOf(await this.call("applyScores", { params: { season }, query, body: { events } })),
    );
    return this.#accept(result);
  }

  /** Records several results, such as a match's, in a request of their own. With `atomic`, it is all of them or none. */
  async submitBatch(season: string, events: readonly NewEvent[], query?: Query<"applyScores">): Promise<Result[]> {
    const body = { events: events.map((event) => this.#complete(event)) };
    const results = resultsOf(await this.call("applyScores", { params: { season }, query, body }));
    for (const result of results) if (result.status !== "rejected") this.#written.note(result);
    return results;
  }

  /** Records one result on several boards. Each answers for itself, so some may have rejected it. */
  async submitToBoards(
    boards: readonly string[],
    event: NewEvent,
    query: Query<"applyScoresToBoards"> = {},
  ): Promise<BoardResults["boards"]> {
    const whole = { ...this.#complete(event), boards: [...boards] };
    const result = await this.#multiSubmits.add(`${query.rank} ${query.replay}`, whole, async (events) =>
      resultsOf(await this.call("applyScoresToBoards", { query, body: { events } })),
    );
    if (!("boards" in result)) throw refusal(result.code, result.detail);
    for (const answer of result.boards) if (answer.status !== "rejected") this.#written.note(answer);
    return result.boards;
  }

  async adjust(season: string, adjustment: NewAdjustment, query?: Query<"adjust">): Promise<Receipt> {
    const body = { ...adjustment, adjustment_id: adjustment.adjustment_id ?? this.#ids.next() };
    return this.#accept((await this.call("adjust", { params: { season }, query, body })) as Receipt);
  }

  /** Merges one id of a player into another. The client makes the `merge_id` unless it is given. */
  mergePlayer(player: PlayerId, merge: NewMerge): Promise<Output<"mergePlayer">> {
    const body = { ...merge, merge_id: merge.merge_id ?? this.#ids.next() };
    return this.call("mergePlayer", { params: { player: `${player}` }, body });
  }

  /** Changes the named fields of any number of profiles, in as many requests as that takes. Null removes a field. */
  async putProfiles(profiles: readonly SentProfileChange[]): Promise<void> {
    await sendInParts(profiles, (part) => this.call("putProfiles", { body: { profiles: part } }).then(() => []));
  }

  /** A player's rank, or null if they have none. Concurrent calls share a request. */
  rank(season: string, player: PlayerId, view: ViewOptions = {}): Promise<PlayerRank | null> {
    // A segment's name alone means each player's own, so those calls read different rankings.
    if (view.segment?.includes(":") === false) {
      return this.#readRanked(season, view, (season, query) =>
        this.call("rank", { params: { season, player: `${player}` }, query }),
      );
    }
    const queue = `${season} ${view.version} ${view.min_version} ${view.segment === undefined ? "" : `=${view.segment}`}`;
    return this.#lookups.add(queue, player, async (players) => {
      const { entries, ...reading } = await this.ranks(season, players, { ...view, percentile: true });
      return entries.map((entry) => entry && (Object.assign({}, reading, entry) as PlayerRank));
    });
  }

  ranks(season: string, players: readonly PlayerId[], options: Query<"ranks"> = {}): Promise<Output<"ranks">> {
    const body = { player_ids: [...players] };
    return this.#read(season, options, (season, query) => this.call("ranks", { params: { season }, query, body }));
  }

  top(season: string, options: Query<"top"> = {}): Promise<Output<"top">> {
    return this.#read(season, options, (season, query) => this.call("top", { params: { season }, query }));
  }

  /** Every entry from the top down, fetched a page at a time. */
  async *entries(season: string, view: ViewOptions = {}): AsyncGenerator<Entry> {
    const query = { segment: view.segment, limit: LIMITS.pageSize };
    const first = await this.top(season, { ...view, ...query });
    yield* first.entries;
    if (!first.next_cursor) return;
    const rest = { params: { season: first.season_id }, query: { ...query, cursor: first.next_cursor } };
    for await (const page of this.pages("top", rest)) yield* page.entries;
  }

  /** A player and those around them, or null if they have no rank. */
  neighbors(season: string, player: PlayerId, options: Query<"neighbors"> = {}): Promise<EntryList | null> {
    return this.#readRanked(season, options, (season, query) =>
      this.call("neighbors", { params: { season, player: `${player}` }, query }),
    );
  }

  friends(
    season: string,
    player: PlayerId,
    friends: readonly PlayerId[],
    view: ViewOptions = {},
  ): Promise<Output<"friends">> {
    const body = { friend_ids: [...friends] };
    return this.#read(season, view, (season, query) =>
      this.call("friends", { params: { season, player: `${player}` }, query, body }),
    );
  }

  watchTop(season: string, { signal, ...query }: Query<"watchTop"> & CallOptions = {}): AsyncGenerator<EntryList> {
    return this.watch("watchTop", { params: { season }, query }, { signal });
  }

  watchNeighbors(
    season: string,
    player: PlayerId,
    { signal, ...query }: Query<"watchNeighbors"> & CallOptions = {},
  ): AsyncGenerator<EntryList> {
    return this.watch("watchNeighbors", { params: { season, player: `${player}` }, query }, { signal });
  }

  /** A page of the values of a segment that have ranked players. */
  segmentValues(season: string, name: string, options: Query<"segmentValues"> = {}): Promise<Output<"segmentValues">> {
    return this.#read(season, options, (season, query) =>
      this.call("segmentValues", { params: { season, name }, query }),
    );
  }

  teamsTop(season: string, options: Query<"teamsTop"> = {}): Promise<Output<"teamsTop">> {
    return this.#read(season, options, (season, query) => this.call("teamsTop", { params: { season }, query }));
  }

  /** A team's rank, or null if it has none. */
  teamRank(season: string, team: string, view: Query<"teamRank"> = {}): Promise<Output<"teamRank"> | null> {
    return this.#readRanked(season, view, (season, query) =>
      this.call("teamRank", { params: { season, team }, query }),
    );
  }

  /** A team and those around it, or null if it has no rank. */
  teamNeighbors(season: string, team: string, options: Query<"teamNeighbors"> = {}): Promise<TeamList | null> {
    return this.#readRanked(season, options, (season, query) =>
      this.call("teamNeighbors", { params: { season, team }, query }),
    );
  }

  watchTeamsTop(
    season: string,
    { signal, ...query }: Query<"watchTeamsTop"> & CallOptions = {},
  ): AsyncGenerator<TeamList> {
    return this.watch("watchTeamsTop", { params: { season }, query }, { signal });
  }

  watchTeamNeighbors(
    season: string,
    team: string,
    { signal, ...query }: Query<"watchTeamNeighbors"> & CallOptions = {},
  ): AsyncGenerator<TeamList> {
    return this.watch("watchTeamNeighbors", { params: { season, team }, query }, { signal });
  }

  /** A player's division, and their cohort once they are seated. */
  league(season: string, player: PlayerId, view: Query<"league"> = {}): Promise<League> {
    return this.#read(season, view, (season, query) =>
      this.call("league", { params: { season, player: `${player}` }, query }),
    );
  }

  watchLeague(season: string, player: PlayerId, options?: CallOptions): AsyncGenerator<League> {
    return this.watch("watchLeague", { params: { season, player: `${player}` } }, options);
  }

  /** Fills in an event's id and time. That happens before the first try, so that every retry is the same event. */
  #complete(event: NewEvent): SentEvent {
    const time = event.completed_at ?? new Date();
    const completed_at = time instanceof Date ? time.toJSON() : time;
    return { ...event, event_id: event.event_id ?? this.#ids.next(), completed_at };
  }

  #accept(result: Result): Receipt {
    if (result.status === "rejected") throw refusal(result.code, result.detail);
    this.#written.note(result);
    return result;
  }

  /**
   * Reads again if the answer predates one of this client's writes. Asking for the version up front would need the
   * season's id, and would hold a board's name to a season that may have ended.
   */
  async #read<Q extends ReadOptions, R extends Versioned>(
    season: string,
    query: Q,
    read: (season: string, query: Q) => Promise<R>,
  ): Promise<R> {
    const answer = await read(season, query);
    const isPinned = query.version !== undefined || query.cursor !== undefined;
    const missed = isPinned ? undefined : this.#written.missedBy(answer);
    return missed === undefined ? answer : read(answer.season_id, { ...query, min_version: missed });
  }

  /** Like `#read`, with null for a `not_ranked` error. */
  async #readRanked<Q extends ReadOptions, R extends Reading>(
    season: string,
    query: Q,
    read: (season: string, query: Q) => Promise<R>,
  ): Promise<R | null> {
    const answer = await this.#read(season, query, (season, query) => read(season, query).catch(unrankedAt));
    return "code" in answer ? null : answer;
  }
}

/** A batch is always answered with a list. */
function resultsOf<A extends object>(answer: A): Extract<A, { results: unknown }>["results"] {
  return (answer as Extract<A, { results: unknown }>).results;
}

/** The version at which a `not_ranked` error was answered, which may predate the player's first score. */
function unrankedAt(error: unknown): Unranked {
  if (error instanceof RankledgerError && error.code === "not_ranked") return error.problem as Unranked;
  throw error;
}
