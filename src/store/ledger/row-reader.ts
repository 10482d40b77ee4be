import { RECORDED_STATUSES } from "../../rules/scores/commands.ts";
import { type LedgerRecord, RECORD_KINDS } from "../../rules/scores/record.ts";
import type { Score } from "../../rules/scores/score.ts";
import { padded } from "../../rules/scores/stand-in.ts";
import { SCORED, type Standing, standingWithFlags } from "../../rules/scores/standing.ts";
import type { StoredRow } from "../store.ts";
import {
  asBuffer,
  type CommitHeader,
  chainHash,
  ENDS_COMMIT,
  EXTENDED,
  type FactTexts,
  FIRST_FORMAT,
  FORMAT,
  HAD_SCORE,
  HAS_AFTER,
  HAS_SCORE,
  HAS_TALLIES,
  HEADER,
  HEADER_BYTES,
  type Personal,
  type PersonalMore,
  RECORD,
  recordBytes,
  sameHash,
  sha256,
  TRUE_SEGMENTS,
  WAS_BANNED,
} from "./row-format.ts";

/** Stored bytes are not what was written. */
export class Damage extends Error {
  override readonly name = "Damage";
  /** The message without its advice. */
  readonly fault: string;

  constructor(fault: string) {
    super(`${fault}; \`rankledger repair\` mends damaged rows from a backup`);
    this.fault = fault;
  }
}

const NOTHING_MORE: PersonalMore = {};

/**
 * Decodes a row, and only as much of it as is asked for. Records are named by their index in the row. Each part is
 * checked against its hash before it is believed, since a checkpoint spares old rows the replay that would check them.
 */
export class RowReader implements CommitHeader {
  readonly count: number;
  readonly stream: number;
  readonly first: number;
  readonly version: number;
  readonly committedAt: number;
  readonly newestEventAt: number;
  readonly wideBans: number;
  readonly endsCommit: boolean;
  readonly #row: StoredRow;
  readonly #facts: Uint8Array;
  readonly #view: DataView;
  readonly #columns: number;
  readonly #segments: number;
  readonly #extended: boolean;
  readonly #size: number;
  readonly #tallyBytes: number;
  #texts: FactTexts | undefined;
  #personal: Personal | undefined;
  #digest: Buffer | undefined;

  constructor(stream: number, row: StoredRow) {
    const { facts } = row;
    this.stream = stream;
    this.#row = row;
    if (!sameHash(chainHash(row.parentHash, row.digest, facts), row.hash)) throw this.#damage("breaks the hash chain");
    if (facts.length < HEADER_BYTES) throw new Damage("a ledger row is shorter than its header");
    const format = facts[HEADER.format];
    if (format < FIRST_FORMAT || format > FORMAT)
      throw new Damage(`a ledger row has format ${format}, and this version reads up to ${FORMAT}`);
    this.#facts = facts;
    this.#view = new DataView(facts.buffer, facts.byteOffset, facts.length);
    this.#columns = facts[HEADER.columns];
    this.#segments = facts[HEADER.segments];
    this.#extended = (facts[HEADER.flags] & EXTENDED) !== 0;
    this.#size = recordBytes(this.#columns, this.#segments, this.#extended);
    this.endsCommit = (facts[HEADER.flags] & ENDS_COMMIT) !== 0;
    this.count = this.#view.getUint32(HEADER.count, true);
    const header = this.#floats(HEADER.floats, 6);
    [, this.first, this.version, this.committedAt, this.newestEventAt, this.wideBans] = header;
    const agrees = header[0] === stream && this.first === row.first && this.version === row.version;
    if (!agrees || this.committedAt !== row.committedAt) throw this.#damage("is filed wrongly");
    if (this.#at(this.count) > facts.length) throw new Damage("a ledger row is shorter than its records");
    this.#tallyBytes = facts[HEADER.flags] & HAS_TALLIES ? this.#measureTallies() : 0;
  }

  /** The number of the first record of the next row. */
  get end(): number {
    return this.first + Math.max(1, this.count);
  }

  get mayMisreadSegments(): boolean {
    return this.#segments > 0 && (this.#facts[HEADER.flags] & TRUE_SEGMENTS) === 0;
  }

  get texts(): FactTexts {
    this.#texts ??= parse(this.#facts.subarray(this.#at(this.count) + this.#tallyBytes)) as FactTexts;
    return this.#texts;
  }

  /** The digest that the personal part has now (hex), if it is not the one that the row was written with. */
  get changedDigest(): string | undefined {
    this.#digest ??= sha256(this.#row.personal);
    return sameHash(this.#digest, this.#row.digest) ? undefined : this.#digest.toString("hex");
  }

  player(index: number): number {
    return this.#view.getUint32(this.#at(index) + RECORD.player, true);
  }

  previous(index: number): number {
    return this.#float(this.#at(index) + RECORD.previous);
  }

  kind(index: number): LedgerRecord["kind"] {
    return RECORD_KINDS[this.#facts[this.#at(index) + RECORD.kind] >> 4];
  }

  fingerprint(index: number): number {
    return this.#float(this.#at(index) + RECORD.fingerprint);
  }

  time(index: number): number {
    return this.#float(this.#at(index) + RECORD.time);
  }

  /** The segments that a record left its player in; undefined if it changed nothing. The personal part is not read. */
  memberships(index: number): Standing["memberships"] | undefined {
    const flags = this.#facts[this.#at(index) + RECORD.flags];
    return flags & HAS_AFTER ? this.#standing(index, flags, NOTHING_MORE).memberships : undefined;
  }

  /** The score and the ban that a record left its player with. The personal part is not read. */
  standingAfter(index: number): LedgerRecord["before"] {
    const at = this.#at(index);
    const flags = this.#facts[at + RECORD.flags];
    if (!(flags & HAS_AFTER)) return this.#before(at, flags);
    const { score, banned } = this.#standing(index, flags, NOTHING_MORE);
    return { score, banned };
  }

  records(): LedgerRecord[] {
    const records: LedgerRecord[] = [];
    for (let index = 0; index < this.count; index++) records.push(this.record(index));
    return records;
  }

  record(index: number): LedgerRecord {
    const at = this.#at(index);
    const { ids, players, more: allMore } = this.#parsedPersonal();
    const more = allMore?.[index] || NOTHING_MORE;
    const storedId = players?.[index];
    const standIn = more.standIn === undefined ? undefined : padded(more.standIn);
    const flags = this.#facts[at + RECORD.flags];
    return {
      kind: this.kind(index),
      status: RECORDED_STATUSES[this.#facts[at + RECORD.kind] & 15],
      player: this.player(index),
      handle: 0,
      previous: this.previous(index),
      newPlayerId: typeof storedId !== "string" ? undefined : more.erased ? padded(storedId) : storedId,
      erased: more.erased === true,
      standIn,
      id: ids[index],
      fingerprint: this.fingerprint(index),
      writer: this.texts.writers?.[this.#view.getUint16(at + RECORD.writer, true)] ?? "",
      time: this.time(index),
      score: flags & HAS_SCORE ? this.#floats(at + RECORD.scores, this.#columns) : undefined,
      before: this.#before(at, flags),
      after: flags & HAS_AFTER ? this.#standing(index, flags, more) : undefined,
      extras: more.extras,
      adjustment: more.adjustment,
      unpaddedStandIn: standIn === more.standIn ? undefined : more.standIn,
    };
  }

  /** The players whose texts have been taken out. */
  erasedPlayers(): number[] {
    const { more = [] } = this.#parsedPersonal();
    return more.flatMap((one, index) => (one !== 0 && one?.erased ? this.player(index) : []));
  }

  /** The players whose first record is here, each with their id. It reads what it can of texts that are damaged. */
  arrivals(): [player: number, id: string][] {
    let players: Personal["players"];
    try {
      ({ players } = parse(this.#row.personal) as Personal);
    } catch {
      return [];
    }
    const ids = Array.isArray(players) ? players.slice(0, this.count) : [];
    return ids.flatMap((id, index) => (typeof id === "string" ? [[this.player(index), id]] : []));
  }

  /** The personal part without some players' texts. By number, `standIns` are stored in place of their ids. */
  personalWithout(standIns: ReadonlyMap<number, string>): Buffer {
    const personal = parse(this.#row.personal) as Personal;
    const more = personal.more ?? personal.ids.map((): 0 => 0);
    for (let index = 0; index < this.count; index++) {
      const standIn = standIns.get(this.player(index));
      if (standIn === undefined) continue;
      personal.ids[index] = "";
      if (personal.players && personal.players[index] !== 0) personal.players[index] = standIn;
      more[index] = { erased: true, standIn: this.kind(index) === "erasure" ? standIn : undefined };
    }
    return Buffer.from(JSON.stringify({ ...personal, more }));
  }

  unexplainedChange(): Damage {
    return this.#damage("has changed, and no erasure says so");
  }

  #measureTallies(): number {
    const start = this.#at(this.count);
    const [least, most] = [4 * (1 + this.count), this.#facts.length - start];
    const bytes = most < least ? 0 : this.#view.getUint32(start, true);
    if (bytes < least || bytes > most) throw new Damage("a ledger row is shorter than its tallies");
    return bytes;
  }

  #tally(index: number): number[] | undefined {
    const start = this.#at(this.count);
    const at = this.#view.getUint32(start + 4 * (1 + index), true);
    if (at === 0) return undefined;
    const room = (start + this.#tallyBytes - at) / 8 - 1;
    const length = room < 0 ? -1 : this.#float(at);
    if (!(length >= 0 && length <= room)) throw new Damage("a ledger row is shorter than its tallies");
    return Array.from({ length }, (_, i) => this.#float(at + 8 * (1 + i)));
  }

  #before(at: number, flags: number): LedgerRecord["before"] {
    return {
      score: flags & HAD_SCORE ? this.#floats(at + RECORD.scores + this.#columns * 8, this.#columns) : undefined,
      banned: (flags & WAS_BANNED) !== 0,
    };
  }

  #standing(index: number, flags: number, more: PersonalMore): Standing {
    const start = this.#at(index) + RECORD.scores + this.#columns * 16;
    const standing = standingWithFlags(flags);
    if (this.#tallyBytes > 0) standing.tally = this.#tally(index);
    standing.reachedAt = this.#float(start);
    if (flags & SCORED) standing.score = this.#floats(start + 8, this.#columns);
    standing.metadata = more.metadata === undefined ? more.extras?.metadata : (more.metadata ?? undefined);
    let at = start + 8 + this.#columns * 8;
    if (this.#extended) {
      [standing.scoreVersion, standing.setAt] = this.#floats(at, 2);
      at += 16;
    }
    if (this.#segments === 0) return standing;
    const memberships = [];
    for (let name = 0; name < this.#segments; name++, at += 16) {
      const value = this.texts.values?.[this.#float(at) - 1];
      memberships.push(value === undefined ? undefined : { value, namedAt: this.#float(at + 8) });
    }
    standing.memberships = memberships;
    return standing;
  }

  #parsedPersonal(): Personal {
    if (!this.#personal) {
      const personal = parse(this.#row.personal) as Personal;
      if (personal.ids?.length !== this.count) throw new Damage("a ledger row's two parts differ in length");
      // Only a replay can hold an erased row against the digest in the erasure's note.
      if (
        this.changedDigest &&
        !(Array.isArray(personal.more) && personal.more.some((more) => more !== 0 && more?.erased))
      )
        throw this.unexplainedChange();
      this.#personal = personal;
    }
    return this.#personal;
  }

  #damage(what: string): Damage {
    return new Damage(`the ledger row at record ${this.#row.first} of stream ${this.stream} ${what}`);
  }

  #at(index: number): number {
    return HEADER_BYTES + index * this.#size;
  }

  #float(at: number): number {
    return this.#view.getFloat64(at, true);
  }

  #floats(at: number, count: number): Score {
    const floats = [this.#float(at)];
    for (let i = 1; i < count; i++) floats.push(this.#float(at + i * 8));
    return floats;
  }
}

/** Undefined if the row's facts are damaged, or the row before it is. */
export function readerIfSound(stream: number, row: StoredRow): RowReader | undefined {
  try {
    return new RowReader(stream, row);
  } catch (error) {
    if (error instanceof Damage) return undefined;
    throw error;
  }
}

function parse(bytes: Uint8Array): object {
  try {
    return { ...JSON.parse(asBuffer(bytes).toString()) };
  } catch {
    throw new Damage("a ledger row holds text that is not JSON");
  }
}
