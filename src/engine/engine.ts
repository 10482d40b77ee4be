import { randomBytes } from "node:crypto";
import { LIMITS } from "../contract/limits.ts";
import { INDEX_LIMITS, type IndexLimits } from "../index/set/range.ts";
import { Pool } from "../memory/pool.ts";
import type { ApiKey } from "../rules/access.ts";
import { Refusal } from "../rules/refusal.ts";
import { boardOf, labelOf } from "../rules/seasons/season-id.ts";
import type { BoardSettings } from "../rules/settings.ts";
import type { Document, Store } from "../store/store.ts";
import { Catalog, type Table } from "./catalog.ts";
import type { Context, RuleSwitch } from "./context.ts";
import { paced } from "./ledger/paced-ledger.ts";
import { buildSeason } from "./ledger/replay.ts";
import type { Log } from "./log.ts";
import { LINK_FILTER, Merges } from "./merges.ts";
import { Pacer } from "./pacer.ts";
import { ERASED, Players } from "./players.ts";
import { PROFILE } from "./profiles/profile-documents.ts";
import { type Notice, type ReaderLink, secondsBehind } from "./publish/notices.ts";
import { type KeptBudget, Publisher } from "./publish/publisher.ts";
import { Routes } from "./publish/routes.ts";
import type { Board } from "./seasons/board.ts";
import { Boards } from "./seasons/boards.ts";
import { HolderService } from "./seasons/holder-service.ts";
import type { Holders } from "./seasons/holders.ts";
import { LoadedSeasons } from "./seasons/loaded-seasons.ts";
import { MemoryAccounting } from "./seasons/memory-accounting.ts";
import type { Hold, IndexHome, Season } from "./seasons/season.ts";
import { COPY_BANS, SpreadSeasons } from "./seasons/spread-seasons.ts";
import { parseBoardEntry } from "./sharing.ts";
import { OpenTables, type TableLimits } from "./tables/open-tables.ts";
import { EVERY_BOARD, WIDE_BAN, WideBans } from "./wide-bans.ts";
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
/** Everything that runs on the writing thread: boards, seasons in memory, writing, and publishing to readers. */
export class Engine {
  readonly context: Context;
  readonly boards: Boards;
  readonly writer: Writer;
  readonly routes: Routes;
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
    this.routes = new Routes(context, boards, this.writer.bans);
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
