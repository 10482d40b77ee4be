import { randomBytes } from "node:crypto";
import { LIMITS } from "../contract/limits.ts";
import { INDEX_LIMITS, type IndexLimits } from "../index/set/range.ts";
import { Pool } from "../memory/pool.ts";
import type { ApiKey } from "../rules/access.ts";
import { Refusal } from "../rules/refusal.ts";
import { shownStatus } from "../rules/seasons/board.ts";
import { planOf } from "../rules/seasons/board-settings.ts";
import { isFrozen, type SeasonEntry } from "../rules/seasons/lifecycle.ts";
import { boardOf, labelOf } from "../rules/seasons/season-id.ts";
import type { BoardSettings } from "../rules/settings.ts";
import type { Document, Store } from "../store/store.ts";
import { Catalog, type Table } from "./catalog.ts";
import type { Context, RuleSwitch } from "./context.ts";
import { paced } from "./ledger/paced-ledger.ts";
import { buildSeason, catchUp } from "./ledger/replay.ts";
import { partitionsOf } from "./ledger/season-log.ts";
import type { Log } from "./log.ts";
import { LINK_FILTER, Merges } from "./merges.ts";
import { Pacer, sleep, within } from "./pacer.ts";
import { ERASED, Players } from "./players.ts";
import { PROFILE } from "./profiles/profile-documents.ts";
import { type Notice, type ReaderLink, secondsBehind } from "./publish/notices.ts";
import { type KeptBudget, Publisher } from "./publish/publisher.ts";
import { notPublic } from "./publish/reader.ts";
import type { Board } from "./seasons/board.ts";
import { Boards } from "./seasons/boards.ts";
import { HolderService } from "./seasons/holder-service.ts";
import type { Holders } from "./seasons/holders.ts";
import { LoadedSeasons } from "./seasons/loaded-seasons.ts";
import { MemoryAccounting } from "./seasons/memory-accounting.ts";
import type { Hold, IndexHome, Season } from "./seasons/season.ts";
import { COPY_BANS, SpreadSeason, SpreadSeasons } from "./seasons/spread-seasons.ts";
import { parseBoardEntry } from "./sharing.ts";
import { OpenTables, type TableLimits } from "./tables/open-tables.ts";
import { SeasonTable } from "./tables/season-table.ts";
import { EVERY_BOARD, takesBans, WIDE_BAN, WideBans } from "./wide-bans.ts";
import { Committer } from "./write/committer.ts";
import { Writer } from "./write/writer.ts";

export interface EngineOptions {
  readonly store: Store;
  readonly log: Log;
  /** Memory for superseded versions. */
  readonly keptVersionBytes: KeptBudget;
  /** Memory for duplicate tables, over all boards. */
  readonly duplicateBytes: number;
  /** Keys that come from this node's configuration, not from the catalog. */
  readonly localKeys: readonly ApiKey[];
  crash(error: unknown): void;
  // The rest are for tests.
  readonly clock?: () => number;
  readonly uptime?: () => number;
  readonly randomBytes?: (count: number) => Buffer;
  readonly limits?: IndexLimits;
  readonly pool?: Pool;
  readonly rememberedEvents?: number;
  readonly segmentValues?: number;
  readonly tables?: TableLimits;
}

const REMEMBERED_EVENTS = 10_000_000;
/** How long a read waits for its season to load, and for a version that this node has yet to see. */
const LOAD_WAIT_MS = 10_000;
const VERSION_WAIT_MS = 1000;
const BANS_WAIT_MS = 1000;
/** A route outlasts a clock that is set back by less than this. */
const CLOCK_STEP_MS = 1000;
/** After this long, the route of a spread season is looked up again: the season may have come here, or got a table. */
const SPREAD_ROUTE_MS = 10_000;

type Readable = Season | SeasonTable | SpreadSeason;

/** Everything that runs on the writing thread: boards, seasons in memory, writing, and publishing to readers. */
export class Engine {
  readonly context: Context;
  readonly boards: Boards;
  readonly writer: Writer;
  readonly holderService: HolderService;
  readonly keys: Table<ApiKey>;
  readonly secret: Buffer;
  readonly #localKeys: readonly ApiKey[];
  /** The last notice of each type that sets a value, for readers that join later. */
  readonly #standing = new Map<Notice["type"], Notice>();

  private constructor(
    context: Context,
    boards: Boards,
    keys: Table<ApiKey>,
    secret: Buffer,
    localKeys: readonly ApiKey[],
  ) {
    this.context = context;
    this.boards = boards;
    this.writer = new Writer(context, boards);
    this.holderService = new HolderService(context, boards);
    context.spread.define(COPY_BANS, async (season) =>
      this.writer.bans.copyTo(await boards.get(boardOf(season.seasonId)), season),
    );
    this.keys = keys;
    this.secret = secret;
    this.#localKeys = localKeys;
    const { catalog } = context;
    catalog.listen(keys.kind, () => this.#declareKeys());
    const redisplay = (documents: readonly Document[]): void =>
      this.#declareDisplay(documents[documents.length - 1].revision);
    for (const kind of [PROFILE, ERASED, boards.entries.kind]) catalog.listen(kind, redisplay);
    catalog.listen(context.lastBans.kind, (documents) => {
      if (documents.some(({ key }) => key === `${EVERY_BOARD}`)) context.home.publisher.tell({ type: "wide ban" });
      // No background work brings a ban to a season that is read from its table or from other nodes, so its readers must ask again.
      const scopes = new Set(documents.map(({ key }) => Number(key)));
      for (const board of [
        ...context.loadedSeasons.tables.boardsTakingBans(scopes),
        ...context.spread.boardsIn(scopes),
      ])
        context.home.publisher.tell({ type: "forget routes", board });
    });
    this.declare({ type: "secret", secret });
    this.#declareKeys();
    this.#declareDisplay(catalog.revision);
  }

  static async open(options: EngineOptions): Promise<Engine> {
    const { store, log, clock = Date.now, pool = new Pool(), limits = INDEX_LIMITS } = options;
    const random = options.randomBytes ?? randomBytes;
    const secret = await installSecret(store, random);
    const catalog = new Catalog(store.documents, await store.documents.latestRevision());
    const publisher = new Publisher(pool, options.keptVersionBytes, clock);
    const pacer = new Pacer();
    const home: IndexHome = {
      pacer,
      pool,
      limits,
      publisher,
      accounting: new MemoryAccounting(publisher),
      crash: options.crash,
    };
    const seed = [secret.readInt32LE(32), secret.readInt32LE(36)] as const;
    const players = new Players(home, seed);
    const merges = new Merges(store.documents, players, seed);
    const wideBans = new WideBans();
    await catalog.replicate(PROFILE, (documents) => players.profiles.take(documents));
    await catalog.replicate(ERASED, (documents) => players.takeErasures(documents));
    await catalog.replicate(LINK_FILTER, (documents) => merges.takeFilter(documents));
    await catalog.replicate(WIDE_BAN, (documents) => wideBans.take(documents));
    const sources = { home, store, log };
    const loadedSeasons = new LoadedSeasons(sources, clock, new OpenTables(sources, wideBans, clock, options.tables));
    const context: Context = {
      store,
      ledger: paced(store.ledger, pacer),
      pacer,
      catalog,
      committer: new Committer(store.ledger),
      home,
      loadedSeasons,
      spread: new SpreadSeasons(sources, loadedSeasons, wideBans, clock),
      players,
      merges,
      wideBans,
      lastBans: await catalog.table<true>("last ban"),
      adjusters: await catalog.table<true>("adjuster"),
      ruleSwitches: await catalog.table<RuleSwitch>("rule"),
      duplicateBudget: {
        eventsPerBoard: options.rememberedEvents ?? REMEMBERED_EVENTS,
        bytes: options.duplicateBytes,
        usedBytes: 0,
        smallBytes: 0,
      },
      segmentValues: options.segmentValues ?? LIMITS.segmentValues,
      log,
      servingSince: clock(),
      clock,
      uptime: options.uptime ?? options.clock ?? (() => performance.now()),
      randomBytes: random,
    };
    const boards = new Boards(
      context,
      await catalog.table("board", parseBoardEntry),
      await catalog.table<BoardSettings>("template"),
    );
    return new Engine(context, boards, await catalog.table<ApiKey>("key"), secret.subarray(0, 32), options.localKeys);
  }

  /** From now on this node loads only the partitions that it needs, and reads the rest from their holders. */
  spreadOver(holders: Holders): void {
    const { spread, home, loadedSeasons } = this.context;
    spread.holders = holders;
    home.onVersion = (season) => {
      loadedSeasons.tables.close(season.entry.stream);
      spread.follow(season);
    };
  }

  /** Answers a reading thread's questions about a spread season. */
  async askHolders(name: string, stream: number, version: number, questions: readonly string[]): Promise<unknown[][]> {
    const board = await this.boards.get(name);
    const entry = board.seasonOfStream(stream);
    if (!entry) throw new Refusal("unavailable", `a season of ${name} has just been deleted or replaced`);
    return this.context.spread.ask(board, entry, version, questions, false);
  }

  addReader(reader: ReaderLink): void {
    this.context.home.publisher.addReader(reader, () => [
      this.context.players.profiles.greeting(),
      ...this.#standing.values(),
    ]);
  }

  /** Tells every reader, present and future, of a value. */
  declare(notice: Notice): void {
    this.#standing.set(notice.type, notice);
    this.context.home.publisher.tell(notice);
  }

  /** How far this node's copy of a season may be behind the ledger. */
  freshnessSeconds(season: Season): number {
    const confirmed = this.#standing.get("confirmed");
    return secondsBehind(
      this.context.clock(),
      confirmed?.type === "confirmed" ? confirmed.at : null,
      season.behindSince,
    );
  }

  /** The season that a target reads, loaded, and with every ban that reaches it. */
  async season(target: string): Promise<{ board: Board; season: Season }> {
    const loaded = await this.#load(target);
    await this.writer.bans.copyTo(loaded.board, loaded.season);
    return loaded;
  }

  /** Makes a target readable on the readers' threads. */
  async open(target: string, publicOnly: boolean, minVersion: number): Promise<void> {
    const { store, home, catalog, loadedSeasons, spread, clock } = this.context;
    // A change that waits may be due. Only its board can tell.
    const isPublic = (): boolean => {
      const entry = this.boards.entries.get(boardOf(target));
      const { present, waiting } = entry ? planOf(entry, clock()) : {};
      return present?.public === true || waiting?.public === true;
    };
    if (publicOnly && !isPublic() && store.shared) await catalog.refresh();
    if (publicOnly && !isPublic()) throw notPublic();
    if (publicOnly) await this.#refuseUnlessPublic(boardOf(target));
    const { board, season } = await this.#readable(target, minVersion);
    const label = labelOf(target);
    const moves = label === undefined || !board.named(label);
    const current = moves || board.plan.waiting ? await board.current() : undefined;
    const meant = label === undefined ? current?.season : await board.resolve(label);
    if (meant?.stream !== season.entry.stream) return;
    if (season instanceof SpreadSeason) {
      if (!board.seasons.includes(meant) || !spread.announce(season)) return;
    } else if (!spread.giveWay(meant.stream, season.version)) return;
    else if (season instanceof SeasonTable) {
      if (!board.seasons.includes(meant) || !loadedSeasons.tables.announce(season)) return;
    } else {
      // A ban that came meanwhile found no route to end. In a cluster, the background work brings it.
      if (!store.shared && !season.disposed && !this.writer.bans.hasAll(season))
        await this.writer.bans.copyTo(board, season);
      if (season.disposed || !season.isWhole || !board.seasons.includes(meant)) return;
      season.announce();
    }
    const now = clock();
    const upcoming = shownStatus(board.seasons, meant, now) === "UPCOMING";
    const isSpread = season instanceof SpreadSeason;
    const lastsUntil = Math.min(current?.until ?? Infinity, isSpread ? now + SPREAD_ROUTE_MS : Infinity);
    home.publisher.tell({
      type: "route",
      target,
      stream: season.entry.stream,
      settings: { ...board.settingsOf(meant), public: board.plan.present.public },
      upcoming,
      since: now - CLOCK_STEP_MS,
      until: Math.min(lastsUntil, upcoming ? (meant.startsAt as number) : Infinity),
      untilBan: isSpread || season instanceof SeasonTable ? takesBans(meant.life) : !home.accounting.big.has(season),
    });
  }

  /** Waits briefly for a version that this node has yet to see. */
  async awaitVersion(season: Season, minVersion: number): Promise<void> {
    const { store, clock } = this.context;
    for (const end = clock() + VERSION_WAIT_MS; season.version < minVersion && clock() < end; ) {
      if (store.shared) await catchUp(store.ledger, season);
      if (season.version < minVersion) await sleep(20);
    }
  }

  /** Any version that a season has had: from memory while it is there, and otherwise rebuilt from the ledger. */
  async holdAt(season: Season, version: number): Promise<Hold> {
    if (version > season.version) {
      throw new Refusal("not_found", `${season.seasonId} has no version ${version}; its newest is ${season.version}`);
    }
    const kept = season.inMemory(version);
    if (kept) return season.hold(kept);
    const fromCheckpoint = version >= season.milestones.erased;
    const rebuilt = await buildSeason(this.context, season.entry, season.seed, {
      fromCheckpoint,
      upToVersion: version,
    });
    return { ...rebuilt.hold(), release: () => void rebuilt.dispose() };
  }

  async #refuseUnlessPublic(name: string): Promise<void> {
    const board = await this.boards.get(name);
    if (board.plan.waiting) await board.current();
    if (!board.plan.present.public) throw notPublic();
  }

  /** A target's table or else its season, after a short wait for `minVersion` and for the wide bans that reach it. */
  async #readable(target: string, asked: number): Promise<{ board: Board; season: Readable }> {
    const { store, loadedSeasons, spread, clock } = this.context;
    let minVersion = asked;
    const loading = `${target} is still being loaded`;
    const find = async (): Promise<{ board: Board; season: Readable }> => {
      const board = await this.boards.get(boardOf(target));
      const entry = await board.resolve(labelOf(target));
      // Whatever answers next must not go back behind what has been read from other nodes.
      minVersion = Math.max(asked, spread.peek(entry.stream)?.version ?? 0);
      for (const end = clock() + VERSION_WAIT_MS; isFrozen(entry.life); await sleep(20)) {
        const table = await loadedSeasons.table(entry, board.entry.seed, minVersion > 0);
        if (!table) break;
        if (table.version >= minVersion || !store.shared || clock() >= end) return { board, season: table };
      }
      if (!spread.holders) return { board, season: await board.load(entry) };
      return { board, season: await this.#hereOrSpread(board, entry, asked) };
    };
    const { board, season } = await within(LOAD_WAIT_MS, find(), loading);
    if (season instanceof SeasonTable || season instanceof SpreadSeason) return { board, season };
    const copyingBans = this.writer.bans.copyTo(board, season);
    // In a cluster the writer or the database may be away. Reads go on, and the bans follow when they are back.
    if (store.shared) await within(BANS_WAIT_MS, copyingBans, "").catch(() => {});
    else await within(LOAD_WAIT_MS, copyingBans, loading);
    await this.awaitVersion(season, minVersion);
    return { board, season };
  }

  /** The season itself if all of it belongs on this node, and otherwise the way to read it from its holders. */
  async #hereOrSpread(board: Board, entry: SeasonEntry, minVersion: number): Promise<Season | SpreadSeason> {
    const { store, loadedSeasons, spread } = this.context;
    const shown = loadedSeasons.peek(entry.stream);
    if (shown?.versions.announced) return shown;
    if (spread.isSpread(entry)) {
      const season = await spread.open(board, entry, minVersion);
      await within(BANS_WAIT_MS, spread.settleBans(season, entry), "").catch(() => {});
      return season;
    }
    const season = await board.loadPart(entry, partitionsOf(entry));
    // Writes that were answered while it was being loaded have not waited for it.
    await catchUp(store.ledger, season);
    return season;
  }

  async #load(target: string): Promise<{ board: Board; season: Season }> {
    const board = await this.boards.get(boardOf(target));
    return { board, season: await board.load(await board.resolve(labelOf(target))) };
  }

  #declareKeys(): void {
    this.declare({ type: "keys", keys: [...this.#localKeys, ...this.keys.values()] });
  }

  #declareDisplay(revision: number): void {
    const last = this.#standing.get("display");
    this.declare({ type: "display", revision: Math.max(revision, last?.type === "display" ? last.revision : 0) });
  }
}

/** 32 bytes that sign tokens, then 8 that key the hash of player ids. */
async function installSecret({ documents }: Store, random: (count: number) => Buffer): Promise<Buffer> {
  for (;;) {
    const stored = await documents.get("install", "secret");
    if (stored?.body) return Buffer.from(JSON.parse(stored.body) as string, "base64");
    await documents.write([
      { kind: "install", key: "secret", body: JSON.stringify(random(40).toString("base64")), expect: 0 },
    ]);
  }
}
