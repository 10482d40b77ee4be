import { coalesce } from "../../engine/pacer.ts";
import type { Board } from "../../engine/seasons/board.ts";
import { lendHere } from "../../engine/write/spread-commit.ts";
import { type EventWork, SEASON_REPLACED, type Work } from "../../engine/write/work.ts";
import type { Service } from "../../features/service.ts";
import type { Caller } from "../../rules/access.ts";
import { type Failure, refusalOf } from "../../rules/refusal.ts";
import type { Outcome } from "../../rules/scores/commands.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import type { Cluster } from "../../store/cluster.ts";
import {
  decodeWork,
  encodeOutcomes,
  encodeShare,
  OTHER_VERSION,
  type PartitionAddress,
  type PeerMessage,
  type PeerReply,
  type PeerRequest,
  type SentLoan,
} from "./messages.ts";

/**
 * Does the writing that falls to this node, for itself or for another. It never passes a request on: if the lease has
 * just moved, the ledger's fence keeps the two writers apart.
 *
 * An answer that appended nothing rests on what was read, which may have yet to reach the standby: so it waits for that.
 */
export class Receiver {
  readonly #service: Service;
  readonly #cluster: Cluster;
  readonly #awaitReplication: () => Promise<void>;
  /** For each partition writer that stands still for another node, the way to let it go on. */
  readonly #loans = new Map<number, () => void>();
  #lent = 0;

  constructor(service: Service, cluster: Cluster) {
    this.#service = service;
    this.#cluster = cluster;
    this.#awaitReplication = coalesce(() => cluster.awaitReplication());
  }

  async write(board: Board, season: SeasonEntry, partition: number, work: Work): Promise<Outcome[]> {
    return this.#onceReplicated(await this.#service.engine.writer.dispatchHere(board, season, partition, work));
  }

  async call(operation: string, input: unknown, caller: Caller): Promise<unknown> {
    const answer = await this.#service.callHere(operation, input, caller);
    await this.#awaitReplication();
    return answer;
  }

  /** `admit` refuses if this node cannot write now. */
  async answer(
    { revision, errands }: PeerMessage,
    admit: () => Promise<void>,
    describe: (error: unknown) => Failure,
  ): Promise<PeerReply> {
    const { catalog } = this.#service.engine.context;
    // A read names its version, so it needs neither the database nor a newer catalog.
    const isRead = errands[0].type === "read";
    const ready = isRead
      ? Promise.resolve()
      : admit().then(() => (catalog.revision < revision ? catalog.refresh() : undefined));
    const results = errands.map((peerRequest) =>
      ready
        .then(() => this.#run(peerRequest))
        .then(
          (value) => ({ value }),
          (error) => ({ failure: describe(error) }),
        ),
    );
    return { results: await Promise.all(results), beat: this.#cluster.lastPosition };
  }

  async #run(peerRequest: PeerRequest): Promise<unknown> {
    const { boards, writer, context } = this.#service.engine;
    switch (peerRequest.type) {
      case "write": {
        const board = await boards.get(peerRequest.board);
        const season = board.seasonOfStream(peerRequest.stream);
        if (!season) return encodeOutcomes(Array(peerRequest.count).fill(SEASON_REPLACED));
        return encodeOutcomes(
          await this.#onceReplicated(
            await writer.accept(board, season, peerRequest.partition, decodeWork(peerRequest.work)),
          ),
        );
      }
      case "borrow":
        return (await this.#lend(await boards.get(peerRequest.board), peerRequest)).loan;
      case "lend": {
        const work = peerRequest.work && (decodeWork(peerRequest.work) as EventWork);
        return this.#lend(await boards.get(peerRequest.board), peerRequest, work);
      }
      case "give back":
        return this.#loans.get(peerRequest.loan)?.();
      case "call":
        return this.call(peerRequest.operation, peerRequest.input, peerRequest.caller);
      case "read":
      case "long read":
        return this.#service.engine.holderService.answer(peerRequest.request);
      case "documents": {
        const revisions = await context.store.documents.write(peerRequest.changes);
        await this.#awaitReplication();
        return revisions;
      }
      case "ids":
        return context.store.documents.reserveIds(peerRequest.count);
      default:
        throw OTHER_VERSION;
    }
  }

  async #lend(board: Board, { stream, partition }: PartitionAddress, work?: EventWork): Promise<SentLoan> {
    const season = board.seasonOfStream(stream);
    const loan = ++this.#lent;
    if (!season && work) throw refusalOf(SEASON_REPLACED);
    if (!season) return { loan };
    const { share, giveBack, ended } = await lendHere(board, season, partition, work);
    this.#loans.set(loan, giveBack);
    void ended?.then(() => this.#loans.delete(loan));
    return { loan, share: share && encodeShare(share) };
  }

  async #onceReplicated(outcomes: Outcome[]): Promise<Outcome[]> {
    const appendedNothing = outcomes.every(({ status }) => status === "duplicate" || status === "rejected");
    if (appendedNothing && outcomes.length > 0) await this.#awaitReplication();
    return outcomes;
  }
}
