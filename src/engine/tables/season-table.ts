import { byBytes } from "../../index/groups/group-views.ts";
import type { Seed } from "../../index/players/id-batch.ts";
import { mapAll } from "../../index/query/miss.ts";
import type { Blocks, KeyedBlock } from "../../index/table/block-list.ts";
import { TableEditor } from "../../index/table/table-editor.ts";
import { FIELD, POSITION, type TableContents, TEXT } from "../../index/table/table-layout.ts";
import { TableRankings } from "../../index/table/table-view.ts";
import type { Seating } from "../../rules/leagues/seats.ts";
import { NEVER } from "../../rules/scores/standing.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import type { Column, Rules } from "../../rules/settings.ts";
import { tagOf } from "../../store/ledger/row-format.ts";
import type { TableChange } from "../../store/tables/season-tables.ts";
import { type Head, type Position, partitionStream } from "../ledger/season-log.ts";
import type { Pacer } from "../pacer.ts";
import { fetching } from "../publish/fetching.ts";
import type { Notice } from "../publish/notices.ts";
import type { Held } from "../seasons/held.ts";
import type { Edition } from "./block-cache.ts";
import { packHeader, type TableHeader, type TablePlayer, withChecksum } from "./table-header.ts";
import { type Followed, positionOf } from "./table-tail.ts";

export interface TablePartition {
  readonly number: number;
  readonly stream: number;
  readonly records: number;
  readonly head: Head;
  readonly newestEventAt: number;
  readonly wideBans: number;
}

export interface Erased {
  readonly partition: number;
  readonly player: number;
  readonly standIn: string;
}

/** A frozen season as its table and the ledger's tail showed it when it was opened. It never changes. */
export class SeasonTable {
  readonly entry: SeasonEntry;
  readonly seasonId: string;
  readonly rules: Rules;
  readonly columns: readonly Column[];
  readonly seed: Seed;
  readonly version: number;
  readonly committedAt: number;
  readonly position: Position;
  readonly milestones: TableHeader["milestones"];
  readonly seating: Seating;
  readonly partitions: readonly TablePartition[];
  readonly pacer: Pacer;
  readonly stored: Edition;
  readonly contents: TableContents;
  readonly rankings: TableRankings;
  readonly latecomers: readonly TablePlayer[];
  readonly #header: TableHeader;
  readonly #lasts: Followed["lasts"];

  constructor(pacer: Pacer, entry: SeasonEntry, seed: Seed, stored: Edition, blocks: Blocks, tail: Followed) {
    const { header } = tail;
    this.entry = { ...entry, life: header.life };
    this.seasonId = entry.seasonId;
    this.rules = entry.rules;
    this.columns = entry.rules.columns;
    this.seed = seed;
    this.version = header.version;
    this.committedAt = header.committedAt;
    this.position = positionOf(header);
    this.milestones = header.milestones;
    this.seating = header.seating;
    this.partitions = header.partitions.map(({ head, newestEventAt, wideBans }, number) => ({
      number,
      stream: partitionStream(entry, number),
      records: head.records,
      head,
      newestEventAt: newestEventAt ?? NEVER,
      wideBans,
    }));
    this.pacer = pacer;
    this.stored = stored;
    this.rankings = new TableRankings(blocks, header.contents, entry.rules);
    this.contents = header.contents;
    this.latecomers = header.latecomers;
    this.#header = header;
    this.#lasts = tail.lasts;
  }

  /** What readers must be told to read it. */
  get notice(): Notice {
    const { seasonId, rules, entry, version: number, committedAt, stored } = this;
    const { contents, head } = this.#header;
    const league = rules.league && { names: this.seating, awaits: undefined };
    const season = { stream: entry.stream, seasonId, status: entry.life.status, behindSince: undefined, league };
    const version = { number, committedAt, tag: head.row ? tagOf(head.row) : 0, addresses: [] };
    return { type: "table", season, version, stored, contents, rules };
  }

  view(): ReturnType<Held["view"]> {
    return this.rankings.view();
  }

  hold(): Held {
    const { rankings } = this;
    return {
      season: this,
      view: (segment) => rankings.view(segment),
      teams: () => rankings.teams(),
      values: (name, after, limit) => rankings.values(name, after, limit),
      placeOf: (player) => rankings.placeOf(player),
      release: () => {},
    };
  }

  /** The id of the player that a record names; null if they were erased. It may miss. */
  playerId(partition: number, player: number): string | null {
    const found = this.#numbered(player * this.partitions.length + partition);
    return found && !found.erased ? found.id : null;
  }

  /** Listed or not. An erased player is not found. */
  async player(playerId: string): Promise<TablePlayer | undefined> {
    return (await this.players([playerId]))[0];
  }

  async players(playerIds: readonly string[]): Promise<(TablePlayer | undefined)[]> {
    const latecomers = new Map(this.latecomers.map((player) => [player.id, player]));
    const found = await fetching(() =>
      mapAll(this.rankings.players.positionsOf(playerIds), (position, i) =>
        position < 0 ? latecomers.get(playerIds[i]) : this.#at(position),
      ),
    );
    return found.map((player) => (player?.erased ? undefined : player));
  }

  async numbered(numbers: readonly number[]): Promise<(TablePlayer | undefined)[]> {
    return fetching(() => mapAll(numbers, (number) => this.#numbered(number)));
  }

  /** The player whose id or stand-in comes last before this id, and in order, the erased whose stand-ins start with `stem`. */
  async idNeighbours(playerId: string, stem: string): Promise<{ before?: TablePlayer; leaning: TablePlayer[] }> {
    const { players } = this.rankings;
    const near = await fetching(() => {
      // No stand-in has a character beyond ASCII after its stem.
      const [own, from, to] = mapAll([playerId, stem, `${stem}\x80`], (id) => players.countIdsBefore(id));
      const indexes = Array.from({ length: to - from }, (_, i) => from + i).concat(own > 0 ? own - 1 : []);
      return mapAll(indexes, (index) => this.#at(players.ids.number(POSITION, index)));
    });
    const all = near.concat(this.latecomers).sort((a, b) => byBytes(a.id, b.id));
    return {
      before: all.findLast(({ id }) => byBytes(id, playerId) < 0),
      leaning: all.filter(({ id, erased }) => erased && id.startsWith(stem)),
    };
  }

  /**
   * The change that takes these players' ids and metadata out. It belongs in the append that has their erasure records,
   * and the table then stands for the new head. It also writes the tail into the table, so that tails do not add up.
   */
  async erase(erased: readonly Erased[]): Promise<TableChange> {
    const { stream, build, edition } = this.stored;
    const standIns = new Map(erased.map((one) => [one.player * this.partitions.length + one.partition, one.standIn]));
    const blocks = await this.edited(standIns);
    // A player who has only just arrived is in the ledger's tail, where the table cannot take their id out.
    if (!blocks || (await this.numbered([...standIns.keys()])).includes(undefined)) return { stream };
    const latecomers = this.latecomers.map((player) => {
      const id = standIns.get(player.number);
      return id === undefined ? player : { ...player, id, erased: true };
    });
    const header = packHeader(build, { ...this.#header, latecomers, erasing: [...standIns.keys()] });
    return { stream, edit: { build, edition, header, blocks: blocks.map((block) => withChecksum(build, block)) } };
  }

  /** The blocks that change when the tail is written in, and these numbers get stand-ins. See `TableEditor.blocks`. */
  async edited(standIns: ReadonlyMap<number, string>): Promise<KeyedBlock[] | undefined> {
    const { players } = this.rankings;
    return fetching(() => {
      const editor = new TableEditor(players);
      mapAll([...this.#lasts], ([number, last]) => editor.setLast(players.positionOfNumber(number), last));
      mapAll([...standIns], ([number, standIn]) => {
        const position = players.positionOfNumber(number);
        if (position >= 0) editor.erase(position, standIn);
      });
      return editor.blocks();
    });
  }

  #numbered(number: number): TablePlayer | undefined {
    const position = this.rankings.players.positionOfNumber(number);
    return position < 0 ? this.latecomers.find((player) => player.number === number) : this.#at(position);
  }

  #at(position: number): TablePlayer {
    const { players } = this.rankings;
    const number = players.field(FIELD.number, position);
    return {
      number,
      partition: number % this.partitions.length,
      player: Math.floor(number / this.partitions.length),
      id: players.text(TEXT.id, position),
      erased: players.field(FIELD.erased, position) !== 0,
      last: this.#lasts.get(number) ?? players.field(FIELD.last, position),
    };
  }
}
