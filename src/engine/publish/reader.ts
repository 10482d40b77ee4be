import { IndexShape } from "../../index/index-shape.ts";
import type { Miss } from "../../index/query/miss.ts";
import { LoadedRankings } from "../../index/query/rankings.ts";
import { SeasonView } from "../../index/query/season-view.ts";
import { TableRankings } from "../../index/table/table-view.ts";
import type { Slabs } from "../../memory/slabs.ts";
import type { ApiKey } from "../../rules/access.ts";
import { Refusal } from "../../rules/refusal.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import type { BoardSettings } from "../../rules/settings.ts";
import { collectGarbage } from "../collect-garbage.ts";
import type { Gateway, Reading, ReadTarget } from "../gateway.ts";
import { STALE_SECONDS } from "../gateway.ts";
import { shared } from "../sharing.ts";
import { BlockCache, type FetchBlocks, TableGone } from "../tables/block-cache.ts";
import { expired, neededBy, notReached } from "./asked-version.ts";
import { asMiss, Fetched } from "./fetching.ts";
import { type Notice, PROFILES, type SeasonDescription, secondsBehind, type UpdateBatch } from "./notices.ts";
import { type ShownProfile, shownProfile } from "./profile-text.ts";
import { type AskHolders, type Spread, type SpreadReading, SpreadReads } from "./spread-reads.ts";
import type { Version } from "./versions.ts";

/** How a reader reaches the engine. */
export interface EngineLink extends Pick<Gateway, "submit" | "call" | "stream"> {
  /** Has the target announced, from its table or by loading it; waits a little for `minVersion`. */
  open(target: string, publicOnly: boolean, minVersion: number): Promise<void>;
  /** Says that a season is being read, so that it stays in memory. */
  touch(stream: number): void;
  readonly blocks: FetchBlocks;
  readonly askHolders: AskHolders;
  /** Hands the reader every update batch that has been posted. */
  drain(): void;
}

interface KnownSeason {
  description: Omit<SeasonDescription, "shapes">;
  readonly shapes: IndexShape[];
  readonly versions: Version[];
  /** Set if it is read from its table. It then has no shapes. */
  readonly table: TableRankings | undefined;
  /** Set if it is read from the nodes that hold it. It then has no shapes and no versions. */
  readonly spread?: Spread;
  touchedAt: number;
}

interface TargetRoute {
  readonly stream: number;
  readonly settings: BoardSettings;
  readonly upcoming: boolean;
  readonly since: number;
  readonly until: number;
  /** The route has ended once the reader has heard of more wide bans than this. */
  readonly mostWideBans: number;
}

/** A read that must go to other nodes. */
interface SpreadRoute {
  readonly route: TargetRoute;
  readonly season: KnownSeason;
  readonly spread: Spread;
}

const TOUCH_MS = 60_000;
const OPEN_ATTEMPTS = 5;

/**
 * Reads the engine's memory from any thread. It takes in the engine's updates before each read and never during one,
 * and a read is synchronous, so nothing that it can reach is freed under it.
 */
export class Reader implements Gateway {
  readonly submit: Gateway["submit"];
  readonly call: Gateway["call"];
  readonly stream: Gateway["stream"];
  readonly #link: EngineLink;
  readonly #slabs: Slabs;
  readonly #clock: () => number;
  readonly #blocks: BlockCache;
  readonly #spreadReads: SpreadReads;
  readonly #seasons = new Map<number, KnownSeason>();
  readonly #routes = new Map<string, TargetRoute>();
  readonly #targetsOfBoard = new Map<string, string[]>();
  readonly #watchers = new Map<string, Set<() => void>>();
  #keys = new Map<string, ApiKey>();
  #secret: Uint8Array = new Uint8Array(0);
  #displayRevision = 0;
  #wideBans = 0;
  #confirmedAt: number | null = null;
  #ready = false;
  #reading = false;

  constructor(link: EngineLink, slabs: Slabs, clock: () => number, cacheBytes?: number) {
    this.#link = link;
    this.#slabs = slabs;
    this.#clock = clock;
    this.#blocks = new BlockCache((stream, build, keys) => link.blocks(stream, build, keys), cacheBytes);
    this.#spreadReads = new SpreadReads((...question) => link.askHolders(...question), clock);
    this.submit = (writes, options) => link.submit(writes, options);
    this.call = (operation, input, caller) => link.call(operation, input, caller);
    this.stream = (operation, input, caller) => link.stream(operation, input, caller);
  }

  take({ notices }: UpdateBatch): void {
    this.#slabs.catchUp();
    for (const notice of notices) this.#takeNotice(notice);
  }

  read<T>(target: ReadTarget, query: (reading: Reading) => T): T | Promise<T> {
    try {
      const found = this.#locate(target, false);
      if (!found) return this.#fetchAndRead(target, query, undefined);
      return "spread" in found ? this.#readSpread(found, target, query) : this.#run(found, query);
    } catch (thrown) {
      return this.#fetchAndRead(target, query, asMiss(thrown));
    }
  }

  watch(board: string, listener: () => void): () => void {
    const listeners = this.#watchers.get(board) ?? new Set();
    this.#watchers.set(board, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#watchers.delete(board);
    };
  }

  profiles(playerIds: readonly (string | null)[]): (ShownProfile | undefined)[] | undefined {
    this.#drain();
    const { shapes, versions } = this.#seasons.get(PROFILES) as KnownSeason;
    const view = new SeasonView(shapes[0], versions[versions.length - 1].addresses[0]);
    if (view.playerCount === 0) return undefined;
    return view.metadataOf(playerIds.map((id) => id ?? "")).map((text) => (text ? shownProfile(text) : undefined));
  }

  displayRevision(): number {
    this.#drain();
    return this.#displayRevision;
  }

  keyByHash(hash: string): ApiKey | undefined {
    this.#drain();
    return this.#keys.get(hash);
  }

  secret(): Uint8Array {
    return this.#secret;
  }

  freshnessSeconds(): number {
    return secondsBehind(this.#clock(), this.#confirmedAt, undefined);
  }

  ready(): boolean {
    this.#drain();
    return this.#ready;
  }

  #drain(): void {
    if (!this.#reading) this.#link.drain();
  }

  #run<T>(reading: Reading, query: (reading: Reading) => T): T {
    const nested = this.#reading;
    this.#reading = true;
    try {
      return query(reading);
    } finally {
      this.#reading = nested;
    }
  }

  /** Gets what the last try lacked, and tries again: what it missed, or else the season itself. */
  async #fetchAndRead<T>(target: ReadTarget, query: (reading: Reading) => T, missed: Miss | undefined): Promise<T> {
    const fetched = new Fetched();
    for (let miss = missed, opens = 0; miss || opens < OPEN_ATTEMPTS; ) {
      try {
        if (miss) await fetched.add(miss);
        else {
          opens++;
          await this.#link.open(target.target, target.publicOnly ?? false, neededBy(target));
        }
        miss = undefined;
        fetched.supply();
        const found = this.#locate(target, opens > 0);
        if (found) return "spread" in found ? this.#readSpread(found, target, query) : this.#run(found, query);
      } catch (thrown) {
        miss = thrown instanceof TableGone ? undefined : asMiss(thrown);
      }
    }
    throw new Refusal("unavailable", `${target.target} keeps changing its season`);
  }

  #readSpread<T>(
    { route, season, spread }: SpreadRoute,
    target: ReadTarget,
    query: (reading: Reading) => T,
  ): T | Promise<T> {
    const { seasonId, stream, status, league, behindSince } = season.description;
    const heading = {
      seasonId,
      stream,
      settings: route.settings,
      status: route.upcoming ? "UPCOMING" : status,
      league,
    } as const;
    const run = ({ staleSeconds, ...found }: SpreadReading): T => {
      // Live streams must try again, since the holders may come back with no new version.
      if (staleSeconds > 0) this.#wake(stream);
      const freshnessSeconds = Math.max(staleSeconds, secondsBehind(this.#clock(), this.#confirmedAt, behindSince));
      return this.#run({ ...heading, ...found, freshnessSeconds }, query);
    };
    return this.#spreadReads.read(spread, target, run, (newer) => this.read(newer, query));
  }

  /** Finds the version that a read asks for. Returns undefined when the engine must be asked first. */
  #locate(target: ReadTarget, waited: boolean): Reading | SpreadRoute | undefined {
    this.#drain();
    const route = this.#routes.get(target.target);
    const season = route && this.#seasons.get(route.stream);
    const now = this.#clock();
    if (!route || !season) return undefined;
    const ended = now >= route.until || now < route.since || this.#wideBans > route.mostWideBans;
    // A node that has lost the database cannot find the new route, and goes on with the last.
    if (ended && this.freshnessSeconds() <= STALE_SECONDS) return undefined;
    if (target.publicOnly && !route.settings.public) throw notPublic();
    const { spread } = season;
    if (spread) return waited || neededBy(target) <= spread.version ? { route, season, spread } : undefined;
    const version = chooseVersion(season, target, waited);
    if (!version) return undefined;
    if (now - season.touchedAt > TOUCH_MS) {
      season.touchedAt = now;
      this.#link.touch(route.stream);
    }
    const { seasonId, stream, status, behindSince } = season.description;
    const rankings = season.table ?? new LoadedRankings(season.shapes, version.addresses);
    return {
      seasonId,
      stream,
      settings: route.settings,
      status: route.upcoming ? "UPCOMING" : status,
      version: version.number,
      tag: version.tag,
      asOf: version.committedAt,
      league: season.description.league,
      freshnessSeconds: secondsBehind(now, this.#confirmedAt, behindSince),
      view: rankings.view(target.segment),
      rankings,
    };
  }

  #takeNotice(notice: Notice): void {
    switch (notice.type) {
      case "version":
        this.#seasons.get(notice.stream)?.versions.push(notice.version);
        this.#wake(notice.stream);
        break;
      case "expired": {
        const versions = this.#seasons.get(notice.stream)?.versions;
        if (versions?.length) versions.splice(0, notice.before - versions[0].number);
        break;
      }
      case "season": {
        const { shapes: described, ...description } = notice.season;
        const shapes = described.map(
          (shape) =>
            new IndexShape(this.#slabs, { ...shape, rules: shared(shape.rules), limits: shared(shape.limits) }),
        );
        const versions = [...notice.versions];
        this.#seasons.set(description.stream, {
          description,
          shapes,
          versions,
          table: undefined,
          touchedAt: this.#clock(),
        });
        break;
      }
      case "table": {
        const { season: description, version, stored, contents, rules } = notice;
        const table = new TableRankings(this.#blocks.of(stored), contents, shared(rules));
        const touchedAt = this.#clock();
        this.#seasons.set(stored.stream, { description, shapes: [], versions: [version], table, touchedAt });
        break;
      }
      case "spread": {
        const { season: description, version, rules, seed } = notice;
        const { stream, seasonId } = description;
        const spread = { stream, seasonId, version, seed, rules: shared(rules) };
        this.#seasons.set(stream, { description, shapes: [], versions: [], table: undefined, spread, touchedAt: 0 });
        this.#wake(stream);
        break;
      }
      case "forget answers":
        this.#spreadReads.forget();
        break;
      case "forget blocks":
        this.#blocks.clear();
        break;
      case "status": {
        const season = this.#seasons.get(notice.season.stream);
        if (season) season.description = notice.season;
        break;
      }
      case "gone":
        this.#wake(notice.stream);
        this.#seasons.delete(notice.stream);
        break;
      case "route": {
        const board = boardOf(notice.target);
        if (!this.#routes.has(notice.target))
          this.#targetsOfBoard.set(board, (this.#targetsOfBoard.get(board) ?? []).concat(notice.target));
        this.#routes.set(notice.target, {
          stream: notice.stream,
          settings: shared(notice.settings),
          upcoming: notice.upcoming,
          since: notice.since,
          until: notice.until,
          mostWideBans: notice.untilBan ? this.#wideBans : Infinity,
        });
        break;
      }
      case "forget routes":
        for (const target of this.#targetsOfBoard.get(notice.board) ?? []) this.#routes.delete(target);
        this.#targetsOfBoard.delete(notice.board);
        this.#wakeBoard(notice.board);
        break;
      case "wide ban":
        this.#wideBans++;
        this.#wakeAll();
        break;
      case "collect garbage":
        setImmediate(collectGarbage);
        break;
      case "keys":
        this.#keys = new Map(notice.keys.map((key) => [key.hash, key]));
        break;
      case "secret":
        this.#secret = notice.secret;
        break;
      case "display":
        this.#displayRevision = notice.revision;
        this.#wakeAll();
        break;
      case "confirmed":
        this.#confirmedAt = notice.at;
        break;
      case "ready":
        this.#ready = notice.ready;
    }
  }

  #wake(stream: number): void {
    if (this.#watchers.size > 0) this.#wakeBoard(boardOf(this.#seasons.get(stream)?.description.seasonId ?? ""));
  }

  #wakeAll(): void {
    for (const board of this.#watchers.keys()) this.#wakeBoard(board);
  }

  #wakeBoard(board: string): void {
    for (const listener of this.#watchers.get(board) ?? []) queueMicrotask(listener);
  }
}

function chooseVersion(
  { versions, description }: KnownSeason,
  target: ReadTarget,
  waited: boolean,
): Version | undefined {
  const newest = versions[versions.length - 1];
  const needed = neededBy(target);
  if (needed > newest.number && !waited) return undefined;
  if (target.version === undefined && needed <= newest.number) return newest;
  const pinned = needed > newest.number ? undefined : versions[(target.version as number) - versions[0].number];
  if (target.orCurrent) return pinned?.tag === target.orCurrent.tag ? pinned : newest;
  if (pinned) return pinned;
  if (needed > newest.number) throw notReached(description.seasonId, newest.number, needed);
  throw expired(target.version as number, newest.number);
}

/** The refusal is the same whether the board is private or absent, so that a stranger cannot tell. */
export function notPublic(): Refusal {
  return new Refusal("unauthorized", "this needs a key or a token, unless the board is public");
}
