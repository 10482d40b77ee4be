import { Refusal } from "../../rules/refusal.ts";
import {
  type BoardEntry,
  type Current,
  currentSeason,
  newestFirst,
  planCurrentSeason,
  planSeasonAt,
  planSeasonNamed,
  type SeasonPlan,
  seasonBefore,
  takesOverAt,
} from "../../rules/seasons/board.ts";
import { planOf, promoted, type SettingsPlan, settingsAt } from "../../rules/seasons/board-settings.ts";
import { holds, NEW_LIFECYCLE, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { PREVIOUS } from "../../rules/seasons/season-id.ts";
import { type BoardSettings, rulesOf } from "../../rules/settings.ts";
import type { Document } from "../../store/store.ts";
import type { Table } from "../catalog.ts";
import type { Context } from "../context.ts";
import { parseSeasonEntry } from "../sharing.ts";
import { PartitionWriter } from "../write/partition-writer.ts";
import type { Season } from "./season.ts";
import { SEASON, seasonChange, seasonKey, seasonPrefix } from "./season-documents.ts";

/** What a board needs of the collection that it is in. */
export interface BoardHome {
  readonly context: Context;
  readonly entries: Table<BoardEntry>;
  reserveIds(count: number): Promise<number>;
}

/** Only a `write` of scores or adjustments opens a season from before the board was made. */
type SeasonUse = "read" | "change" | "write";

/** A board in use on this node: its list of seasons, which are opened when first needed, and its partition writers. */
export class Board {
  readonly id: number;
  readonly name: string;
  /** Newest first. */
  seasons: readonly SeasonEntry[] = [];
  usedAt = 0;
  /** Set while its list of seasons is being read. */
  listing: Promise<Board> | undefined;
  /** Its catalog entry. Undefined once the board has been released, and is no longer kept up to date. */
  latest: BoardEntry | undefined;
  readonly #home: BoardHome;
  /** While its seasons are being listed, the keys of those that have changed. */
  #changedKeys: Set<string> | undefined;
  #partitionWriters: readonly PartitionWriter[] = [];
  #opening: Promise<unknown> | undefined;

  constructor(home: BoardHome, entry: BoardEntry) {
    this.#home = home;
    this.id = entry.id;
    this.name = entry.name;
    this.latest = entry;
  }

  /** Refuses once the board has been deleted. */
  get entry(): BoardEntry {
    if (this.latest) return this.latest;
    const entry = this.#home.entries.get(this.name);
    if (entry?.id !== this.id) throw noSuchBoard(this.name);
    return entry;
  }

  /** The settings in force, and those that wait. */
  get plan(): SettingsPlan {
    return planOf(this.entry, this.context.clock());
  }

  settingsOf(season: SeasonEntry): BoardSettings {
    return settingsAt(this.entry, season.startsAt);
  }

  get context(): Context {
    return this.#home.context;
  }

  get partitionWriters(): readonly PartitionWriter[] {
    return this.#partitionWriters;
  }

  partitionWriter(partition: number): PartitionWriter {
    while (this.#partitionWriters.length <= partition)
      this.#partitionWriters = this.#partitionWriters.concat(new PartitionWriter(this, this.#partitionWriters.length));
    return this.#partitionWriters[partition];
  }

  load(entry: SeasonEntry): Season | Promise<Season> {
    return this.#home.context.loadedSeasons.load(entry, this.entry.seed);
  }

  /** Like `load`, for a caller that needs only these partitions. Where nodes hold only some, it loads no others. */
  loadPart(entry: SeasonEntry, partitions: readonly number[]): Season | Promise<Season> {
    const { loadedSeasons, spread } = this.#home.context;
    return loadedSeasons.load(entry, this.entry.seed, spread.holders && partitions);
  }

  /** The season that the board's name reads. */
  async current(): Promise<Current | undefined> {
    const { clock } = this.#home.context;
    await this.#open(() => planCurrentSeason(this.entry, this.seasons, clock()));
    return currentSeason(this.entry, this.seasons, clock());
  }

  /** The season of a full id, or with no label the current one. `PREVIOUS` moves on, so nothing is written through it. */
  async resolve(label: string | undefined, purpose: SeasonUse = "read"): Promise<SeasonEntry> {
    const season = label === undefined ? (await this.current())?.season : await this.#labelled(label, purpose);
    if (season && (label === undefined || !season.life.expired)) return season;
    throw new Refusal(
      "season_not_found",
      label === undefined ? `board ${this.name} has no season` : `there is no season ${this.name}.${label}`,
    );
  }

  named(label: string): SeasonEntry | undefined {
    const seasonId = `${this.name}.${label}`;
    return this.seasons.find((season) => season.seasonId === seasonId);
  }

  holding(time: number): SeasonEntry | undefined {
    return this.seasons.find((season) => holds(season, time));
  }

  /** Like `holding`, but opens the season if there should be one. */
  async openHolding(time: number): Promise<SeasonEntry | undefined> {
    await this.#open(() => planSeasonAt(this.entry, this.seasons, time, this.#home.context.clock()));
    return this.holding(time);
  }

  /** The season that this stream, or this partition's stream, belongs to. */
  seasonOfStream(stream: number): SeasonEntry | undefined {
    return this.seasons.find(
      (season) => stream >= season.stream && stream < season.stream + streamCount(season.rules.partitions),
    );
  }

  /**
   * Reads the list of seasons. A change that arrives during the read wins over the list, which may be older. If the list
   * was in fact newer, the next refresh of the catalog corrects it.
   */
  async readSeasons(): Promise<void> {
    const { catalog, store } = this.#home.context;
    const changed = new Set<string>();
    this.#changedKeys = changed;
    const documents: Document[] = [];
    for await (const page of catalog.pages(SEASON, seasonPrefix(this.id))) documents.push(...page);
    this.#changedKeys = undefined;
    const listed = documents.flatMap(({ key, body }) =>
      body === null || changed.has(key) ? [] : parseSeasonEntry(body),
    );
    this.seasons = listed.concat(this.seasons.filter((season) => changed.has(seasonKey(season)))).toSorted(newestFirst);
    if (store.shared) await catalog.refresh();
  }

  /** Takes in a change to a season's document, and gives the stream that has left the board, if one has. */
  take({ key, body }: Document): number | undefined {
    this.#changedKeys?.add(key);
    const seasonId = `${this.name}.${key.slice(seasonPrefix(this.id).length)}`;
    const at = this.seasons.findIndex((season) => season.seasonId === seasonId);
    const old = at < 0 ? undefined : this.seasons[at];
    const entry = body === null ? undefined : parseSeasonEntry(body);
    // Nearly every change is to one of the newest seasons, so the years of seasons behind it are only copied.
    const seasons = old ? this.seasons.toSpliced(at, 1) : this.seasons.slice();
    if (entry) {
      const place = seasons.findIndex((season) => newestFirst(entry, season) < 0);
      seasons.splice(place < 0 ? seasons.length : place, 0, entry);
    }
    this.seasons = seasons;
    return old?.stream === entry?.stream ? undefined : old?.stream;
  }

  /** Keeps this node from opening a season while `run` replaces some. */
  async withoutOpening<T>(run: () => Promise<T>): Promise<T> {
    while (this.#opening) await this.#opening.catch(() => {});
    const running = run().finally(() => {
      this.#opening = undefined;
    });
    this.#opening = running.catch(() => {});
    return running;
  }

  async #labelled(label: string, purpose: SeasonUse): Promise<SeasonEntry | undefined> {
    const { clock, catalog, store } = this.#home.context;
    if (this.named(label)) return this.named(label);
    if (store.shared) await catalog.refresh();
    const current = (await this.current())?.season;
    await this.#open(() =>
      this.named(label)
        ? undefined
        : planSeasonNamed(this.entry, this.seasons, label, clock(), purpose === "write" ? "write" : "read"),
    );
    if (this.named(label) || label !== PREVIOUS || !current) return this.named(label);
    if (purpose !== "read")
      throw new Refusal("invalid_request", `${this.name}.${PREVIOUS} can only be read; name the season by its id`);
    // A period that nobody played is still the one before.
    if (current.startsAt !== null && current.startsAt > this.entry.createdAt)
      await this.openHolding(current.startsAt - 1);
    return seasonBefore(this.seasons, current);
  }

  /** Opens seasons until `plan` asks for none. A season's label is its key, so two nodes cannot both open one. */
  async #open(plan: () => SeasonPlan | undefined): Promise<void> {
    for (let planned = plan(); planned; planned = plan()) {
      this.#opening ??= this.#write(planned).finally(() => {
        this.#opening = undefined;
      });
      await this.#opening;
    }
  }

  async #write(plan: SeasonPlan): Promise<void> {
    const { context, entries } = this.#home;
    const { entry } = this;
    const newest = this.seasons.at(0);
    const takesNext = plan.settings === entry.next;
    const first = { ...entry, settings: plan.settings, next: undefined };
    const opened = !takesNext ? entry : newest ? promoted(entry, newest.startsAt, takesOverAt(plan, newest)) : first;
    // The write checks the board's revision in any case, so that a season cannot open under settings that have just been replaced.
    const unchanged = entries.swap(this.name, opened);
    const season = await newSeason(this.#home, entry, plan);
    const earlier = this.seasons.find(({ startsAt }) => (startsAt ?? -Infinity) < (plan.startsAt ?? -Infinity));
    const follows = season.rules.league && earlier?.rules.league && earlier.seasonId;
    await context.catalog.write([{ ...seasonChange({ ...season, follows }), expect: 0 }, unchanged]);
    // A board that was released while a request was using it gets no changes from the catalog.
    if (!this.latest) await this.readSeasons();
  }
}

export async function newSeason(
  home: BoardHome,
  board: Pick<BoardEntry, "id" | "name" | "createdAt">,
  plan: SeasonPlan,
): Promise<SeasonEntry> {
  const rules = rulesOf(plan.settings);
  return {
    stream: await home.reserveIds(streamCount(rules.partitions)),
    boardId: board.id,
    seasonId: `${board.name}.${plan.label}`,
    rules,
    // A season that nobody used during an outage was open all the same, and so gets its grace back.
    openedAt: Math.min(home.context.clock(), Math.max(plan.startsAt ?? Infinity, board.createdAt)),
    startsAt: plan.startsAt,
    endsAt: plan.endsAt,
    life: NEW_LIFECYCLE,
  };
}

function streamCount(partitions: number): number {
  return partitions === 1 ? 1 : partitions + 1;
}

export function noSuchBoard(name: string): Refusal {
  return new Refusal("board_not_found", `there is no board ${name}`);
}
