/** The hash chain shows that the ledger is what was written. This checks that what was written follows from itself. */
import { isDeepStrictEqual } from "node:util";
import { type PacedLedger, partitionStream, type SeasonCommit, type StreamCommit } from "../../engine/index.ts";
import { type LedgerRecord, NO_RECORD } from "../../rules/scores/record.ts";
import type { Opening } from "../../rules/seasons/lifecycle.ts";
import { Damage } from "../../store/ledger/row-reader.ts";
import { EventTally } from "./event-tally.ts";
import type { Tick } from "./mismatch.ts";
import { withNumber, withScore } from "./rankings/fingerprints.ts";
import type { LedgerTrace } from "./rankings/ledger-trace.ts";
import { PlayerInts } from "./rankings/player-ints.ts";
import { SeatCheck } from "./seat-check.ts";

/** With a league's seats, and the tally of a few events. */
export const INSPECTION_BYTES_PER_PLAYER = 12;

export class LedgerInspector {
  /** Only in a league. */
  readonly seats: SeatCheck | undefined;
  readonly #partitions: readonly PartitionInspector[];

  /** `records` is about how many each partition has. */
  constructor({ rules }: Opening, records: readonly number[]) {
    this.seats = rules.league && new SeatCheck(rules, rules.league);
    this.#partitions = records.map((count) => new PartitionInspector(count));
  }

  /** Sees a version before it is applied. Throws a `Damage`. */
  inspect({ main, batches }: SeasonCommit, trace: LedgerTrace): void {
    const { life: _, ...opening } = trace.entry;
    if (main.version === 1 && !isDeepStrictEqual(main.opening, opening)) {
      throw new Damage("the catalog gives the season other rules or bounds than its ledger opens with");
    }
    for (const { partition, commit } of batches) this.#partitions[partition].follow(commit);
    this.seats?.inspect(main, trace);
  }

  /** For when the last version that was inspected has been applied. */
  async conclude(ledger: PacedLedger, trace: LedgerTrace, tick: Tick): Promise<void> {
    const { entry, position } = trace;
    let repeats = 0;
    for (const [number, { events }] of this.#partitions.entries())
      if (trace.reads(number))
        repeats += await events.countRepeats(
          ledger,
          partitionStream(entry, number),
          position.partitions[number].records,
          tick,
        );
    if (repeats > 0) throw new Damage(`${repeats} event(s) were recorded twice`);
  }
}

class PartitionInspector {
  readonly events: EventTally;
  /** For each player, a fingerprint of their last record's number, and of the score and ban that it left. */
  readonly #lasts = new PlayerInts();
  #players = 0;

  constructor(records: number) {
    this.events = new EventTally(records);
  }

  follow({ records, first, stream }: StreamCommit): void {
    for (let i = 0; i < records.length; i++) {
      const record = records[i];
      const { player, before, after } = record;
      const fault = this.#faultOf(record);
      if (fault) throw new Damage(`record ${first + i} of stream ${stream} ${fault}`);
      this.#lasts.set(player, printOf(first + i, after ?? before));
      if (record.kind === "event") this.events.add(player, record.fingerprint, record.time);
    }
  }

  #faultOf({ player, newPlayerId, previous, before }: LedgerRecord): string | undefined {
    const isNew = newPlayerId !== undefined;
    if (isNew ? player !== this.#players++ : player >= this.#players) return "has a player number that is out of turn";
    if (printOf(previous, before) === (isNew ? NEWCOMER : this.#lasts.get(player))) return undefined;
    return `points to record ${previous} and a standing that are not its player's last`;
  }
}

function printOf(record: number, { score, banned }: LedgerRecord["before"]): number {
  const print = withNumber(+banned, record);
  return score ? withScore(print, score) : print;
}

const NEWCOMER = printOf(NO_RECORD, { score: undefined, banned: false });
