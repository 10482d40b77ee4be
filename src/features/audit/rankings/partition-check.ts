/**
 * Checks one partition by itself, in one pass in rank order. If it lists as many players as the ledger ranks, each after
 * the one before and each as the ledger has them, then it lists exactly what a replay would.
 */
import type { Context, Hold } from "../../../engine/index.ts";
import { SeasonView } from "../../../index/query/season-view.ts";
import type { Entry } from "../../../index/query/view.ts";
import { insist, Mismatch, type Tick } from "../mismatch.ts";
import { describeEntry, sameEntry } from "./entries.ts";
import type { PartitionTrace } from "./ledger-trace.ts";
import { RankingWalk } from "./ranking-walk.ts";
import { entryOf, type RecordedPlayer, recordedPlayers } from "./recorded-players.ts";
import { SegmentCheck } from "./segment-check.ts";

/** So many suspects share one pass over the ledger. */
const MOST_SUSPECTS = 50_000;
const STEPS_AT_ONCE = 16;

interface Suspect {
  readonly entry: Entry;
  readonly id: string;
  readonly place: number;
}

export class PartitionCheck {
  readonly #context: Context;
  readonly #hold: Hold;
  readonly #partition: number;
  readonly #trace: PartitionTrace | undefined;
  readonly #tick: Tick;
  readonly #view: SeasonView;
  readonly #suspects: Suspect[] = [];

  /** `trace` is at the held version. Without one, the partition is only checked against itself. */
  constructor(context: Context, hold: Hold, partition: number, trace: PartitionTrace | undefined, tick: Tick) {
    this.#context = context;
    this.#hold = hold;
    this.#partition = partition;
    this.#trace = trace;
    this.#tick = tick;
    this.#view = new SeasonView(hold.season.partitions[partition].index.shape, hold.version.addresses[partition]);
  }

  /** The partition's entries, with its own ranks and player numbers. They are proved only once the last has been read. */
  async *pages(): AsyncGenerator<Entry[]> {
    const [hold, view] = [this.#hold, this.#view];
    const { rules, pacer } = hold.season;
    const ranked = this.#trace?.ranked ?? view.total;
    this.#insist(() =>
      view.total === ranked ? undefined : `the live index has ${view.total} players, and the ledger ${ranked}`,
    );
    const segments = rules.segments.length > 0 ? new SegmentCheck(hold, this.#partition, view) : undefined;
    const pause = pacer.start();
    for (const walk = new RankingWalk(view); !walk.isDone; await pause()) {
      this.#insist(() => walk.step());
      this.#findSuspects(walk);
      segments?.add(walk.page);
      yield walk.page;
      if (this.#suspects.length >= MOST_SUSPECTS) await this.#clearSuspects();
      await this.#tick();
    }
    if (this.#suspects.length > 0) await this.#clearSuspects();
    if (segments) await this.#take(segments.steps());
  }

  /** Takes steps several at a time, since most are as short as a cohort. */
  async #take(steps: Generator<string | undefined>): Promise<void> {
    const pause = this.#hold.season.pacer.start();
    for (let isDone = false; !isDone; await pause()) {
      this.#insist(() => {
        for (let count = 0; count < STEPS_AT_ONCE && !isDone; count++) {
          const { done = false, value: fault } = steps.next();
          if (fault) return fault;
          isDone = done;
        }
        return undefined;
      });
      await this.#tick();
    }
  }

  #findSuspects({ page, from }: RankingWalk): void {
    if (!this.#trace) return;
    const { layout } = this.#hold.season.partitions[this.#partition].index.shape;
    const idOf = ({ playerId, handle }: Entry): string => playerId ?? layout.id(handle);
    for (const i of this.#trace.suspectsAmong(page, idOf))
      this.#suspects.push({ entry: { ...page[i], rank: 0 }, id: idOf(page[i]), place: from + i + 1 });
  }

  /** A suspect is innocent if their erasure has yet to rewrite their rows, or if release 0.1.0 misread their segment. */
  async #clearSuspects(): Promise<void> {
    const [hold, suspects] = [this.#hold, this.#suspects.splice(0)];
    const { rules } = hold.season;
    const players = suspects.map(({ entry }) => entry.player);
    const end = this.#view.records;
    const recorded = await recordedPlayers(this.#context, hold, this.#partition, players, end, this.#tick);
    for (const { entry, id, place } of suspects) {
      const player = recorded.get(entry.player) as RecordedPlayer;
      const due = entryOf(rules, entry, player);
      if (id === player.id && sameEntry(rules, due, entry)) continue;
      const [live, ledger] = [describeEntry(rules, entry), due ? describeEntry(rules, due) : "no rank"];
      this.#insist(() =>
        live === ledger
          ? `place ${place} gives ${live}, with another id, segment or metadata in the live index than in the ledger`
          : `place ${place} gives ${live} in the live index, and ${ledger} in the ledger`,
      );
    }
  }

  /** It also refuses if the version could not be kept. */
  #insist(find: () => string | undefined): void {
    try {
      insist(undefined, () => this.#hold.part(this.#partition) && find());
    } catch (error) {
      if (!(error instanceof Mismatch) || this.#hold.season.partitions.length === 1) throw error;
      throw new Mismatch(`in partition ${this.#partition}, ${error.message}`);
    }
  }
}
