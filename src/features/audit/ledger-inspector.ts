/** The hash chain shows that the ledger is what was written. This checks that what was written follows from itself. */
import { isDeepStrictEqual } from "node:util";
import type { Partition, Season, SeasonCommit, StreamCommit } from "../../engine/index.ts";
import { type LedgerRecord, NO_RECORD } from "../../rules/scores/record.ts";
import { compareScores } from "../../rules/scores/score.ts";
import { emptyStanding, listedScore } from "../../rules/scores/standing.ts";
import type { Column } from "../../rules/settings.ts";
import { Damage } from "../../store/ledger/row-reader.ts";
import { EventTally } from "./event-tally.ts";
import { checkSeats } from "./seat-check.ts";

/** A player as their last record left them. */
interface Trace {
  readonly last: number;
  readonly standing: LedgerRecord["before"];
}

const NEWCOMER: Trace = { last: NO_RECORD, standing: emptyStanding() };

export class LedgerInspector {
  readonly #events = new EventTally();
  readonly #playerCounts: number[] = [];
  #listed = 0;

  /** Sees a version before it is applied. Throws a `Damage`. */
  inspect({ main, batches }: SeasonCommit, season: Season): void {
    const { life: _, ...opening } = season.entry;
    if (main.version !== season.version + 1) throw new Damage(`version ${main.version} follows ${season.version}`);
    if (main.version === 1 && !isDeepStrictEqual(main.opening, opening)) {
      throw new Damage("the catalog gives the season other rules or bounds than its ledger opens with");
    }
    const traces = new Map<number, Map<number, Trace>>();
    for (const { partition, commit } of batches) {
      traces.set(partition, traces.get(partition) ?? new Map());
      this.#follow(season, season.partitions[partition], commit, traces.get(partition) as Map<number, Trace>);
    }
    if (season.rules.league) checkSeats(season, season.rules.league, main);
  }

  /** For when the last version that was inspected has been applied. */
  async conclude(season: Season): Promise<void> {
    const { total } = season.view();
    if (total !== this.#listed) throw new Damage(`the records rank ${this.#listed} players, but replay lists ${total}`);
    const repeats = await this.#events.countRepeats(season.pacer);
    if (repeats > 0) throw new Damage(`${repeats} event(s) were recorded twice`);
  }

  /** `traces` has the players that this version has touched so far. The index has the rest. */
  #follow(season: Season, partition: Partition, commit: StreamCommit, traces: Map<number, Trace>): void {
    let players = this.#playerCounts[partition.number] ?? 0;
    for (const [i, record] of commit.records.entries()) {
      const isNew = record.newPlayerId !== undefined;
      const inTurn = isNew ? record.player === players++ : record.player < players;
      const trace = isNew || !inTurn ? NEWCOMER : (traces.get(record.player) ?? storedTrace(partition, record.player));
      const fault = inTurn ? faultOf(season.columns, record, trace) : "has a player number that is out of turn";
      if (fault) throw new Damage(`record ${commit.first + i} of stream ${commit.stream} ${fault}`);
      const standing = record.after ?? record.before;
      traces.set(record.player, { last: commit.first + i, standing });
      this.#listed += (listedScore(standing) ? 1 : 0) - (listedScore(record.before) ? 1 : 0);
      if (record.kind === "event") this.#events.add(record);
    }
    this.#playerCounts[partition.number] = players;
  }
}

function storedTrace({ index }: Partition, player: number): Trace {
  const handle = index.handleOf(player);
  return { last: index.shape.layout.stamp(handle) - 1, standing: index.standingOf(handle) };
}

function faultOf(columns: readonly Column[], { previous, before }: LedgerRecord, trace: Trace): string | undefined {
  if (previous !== trace.last) return `points to record ${previous}, but its player's last was ${trace.last}`;
  const { score, banned } = trace.standing;
  const sameScore = score && before.score ? compareScores(columns, score, before.score) === 0 : score === before.score;
  return sameScore && banned === before.banned ? undefined : "starts from a standing that its player did not have";
}
