import { coalesce } from "../../engine/pacer.ts";
import type { Board } from "../../engine/seasons/board.ts";
import { SEASON_REPLACED, type Work } from "../../engine/write/work.ts";
import type { Service } from "../../features/service.ts";
import type { Caller } from "../../rules/access.ts";
import type { Failure } from "../../rules/refusal.ts";
import type { Outcome } from "../../rules/scores/commands.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import type { Cluster } from "../../store/cluster.ts";
import { type Errand, type LaneAddress, type Reply, type Request, shorten } from "./messages.ts";

/** A borrower that takes longer, or has died, must race the lane like any second writer. */
const LONGEST_LOAN_MS = 2000;

/**
 * Does the writing that falls to this node, for itself or for another. It never passes an errand on: if the lease has
 * just moved, the ledger's fence keeps the two writers apart.
 *
 * An answer that appended nothing rests on what was read, which may have yet to reach the standby: it is vouched for.
 */
export class Receiver {
  readonly #service: Service;
  readonly #cluster: Cluster;
  readonly #vouch: () => Promise<void>;
  /** For each lane that stands still for another node, the way to let it go on. */
  readonly #loans = new Map<number, () => void>();
  #lent = 0;

  constructor(service: Service, cluster: Cluster) {
    this.#service = service;
    this.#cluster = cluster;
    this.#vouch = coalesce(() => cluster.vouch());
  }

  async write(board: Board, season: SeasonEntry, partition: number, work: Work): Promise<Outcome[]> {
    return this.#vouchedFor(await board.lane(partition).submit(season, work));
  }

  async call(operation: string, input: unknown, caller: Caller): Promise<unknown> {
    const answer = await this.#service.callHere(operation, input, caller);
    await this.#vouch();
    return answer;
  }

  /** `admitted` refuses if this node cannot write now. */
  async answer(
    { revision, errands }: Request,
    admitted: Promise<void>,
    describe: (error: unknown) => Failure,
  ): Promise<Reply> {
    const { catalog } = this.#service.engine.context;
    const ready = admitted.then(() => (catalog.revision < revision ? catalog.refresh() : undefined));
    const results = errands.map((errand) =>
      ready
        .then(() => this.#run(errand))
        .then(
          (value) => ({ value }),
          (error) => ({ failure: describe(error) }),
        ),
    );
    return { results: await Promise.all(results), beat: this.#cluster.lastBeat };
  }

  async #run(errand: Errand): Promise<unknown> {
    const { boards, writer, context } = this.#service.engine;
    switch (errand.type) {
      case "work": {
        const board = await boards.get(errand.board);
        const season = board.seasonOfStream(errand.stream);
        if (!season) return shorten(errand.work.items.map(() => SEASON_REPLACED));
        return shorten(await this.#vouchedFor(await writer.accept(board, season, errand.partition, errand.work)));
      }
      case "borrow":
        return this.#lend(await boards.get(errand.board), errand);
      case "give back":
        return this.#loans.get(errand.loan)?.();
      case "call":
        return this.call(errand.operation, errand.input, errand.caller);
      case "documents": {
        const revisions = await context.store.documents.write(errand.changes);
        await this.#vouch();
        return revisions;
      }
      case "ids":
        return context.store.documents.reserveIds(errand.count);
    }
  }

  #lend(board: Board, { stream, partition }: LaneAddress): Promise<number> {
    const season = board.seasonOfStream(stream);
    const loan = ++this.#lent;
    return new Promise((lent, failed) => {
      if (!season) return lent(loan);
      const standStill = (): Promise<void> =>
        new Promise((end) => {
          this.#loans.set(loan, end);
          setTimeout(end, LONGEST_LOAN_MS);
          lent(loan);
        });
      board
        .lane(partition)
        .exclusively(season, standStill)
        .then(() => this.#loans.delete(loan), failed);
    });
  }

  async #vouchedFor(outcomes: Outcome[]): Promise<Outcome[]> {
    const appendedNothing = outcomes.every(({ status }) => status === "duplicate" || status === "rejected");
    if (appendedNothing && outcomes.length > 0) await this.#vouch();
    return outcomes;
  }
}
