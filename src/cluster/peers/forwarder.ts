import { ROUTES, type Route } from "../../contract/routes.ts";
import type { Engine } from "../../engine/engine.ts";
import type { Board } from "../../engine/seasons/board.ts";
import type { Dispatch } from "../../engine/write/dispatch.ts";
import { type Loan, lendHere } from "../../engine/write/spread-commit.ts";
import type { EventWork } from "../../engine/write/work.ts";
import type { Caller } from "../../rules/access.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Outcome } from "../../rules/scores/commands.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import type { ClusterNode } from "../../store/cluster.ts";
import type { Documents } from "../../store/store.ts";
import type { Follower } from "../following/follower.ts";
import type { Leases } from "../leases.ts";
import { poll } from "../poll.ts";
import { choreSlot, partitionSlot } from "../slots.ts";
import type { Tickets } from "./envelope.ts";
import { decodeOutcomes, decodeShare, encodeWork, type PeerRequest, type SentLoan } from "./messages.ts";
import type { Done } from "./peer.ts";
import { PeerPool } from "./peer-pool.ts";
import type { Receiver } from "./receiver.ts";

/** A write waits for a dead node's successor, which is known a lease's lifetime after the death. */
const SUCCESSION_MS = 4000;
/** An older observation does not show that this node is still taken to be alive. */
const IN_TOUCH_MS = 2000;
const HERE = "here";

/** Takes each write to the node that should make it, and answers once this node's reads show it. */
export class Forwarder {
  readonly #engine: Engine;
  readonly #leases: Leases;
  readonly #follower: Follower;
  readonly #peers: PeerPool;

  constructor(engine: Engine, leases: Leases, follower: Follower, tickets: Tickets) {
    this.#engine = engine;
    this.#leases = leases;
    this.#follower = follower;
    this.#peers = new PeerPool(tickets, engine.context);
  }

  /** Whether what this node knows of the others, and of the last outage, is current. */
  get inTouch(): boolean {
    const recent = this.#engine.context.clock() - this.#follower.observedAt < IN_TOUCH_MS;
    return recent && (!this.#leases.self || this.#leases.isAlive(this.#leases.nodeId));
  }

  /** Refuses at once during an outage, and waits a little after a mere stall. */
  async admit(): Promise<void> {
    if (!this.inTouch) await poll(IN_TOUCH_MS, async () => this.inTouch || this.#follower.failing || undefined);
    if (!this.inTouch) throw new Refusal("unavailable", "the database is not available");
  }

  dispatchWith(receiver: Receiver): Dispatch {
    return async (board, season, partition, work) => {
      const done = await this.#deliver(partitionSlot(board.id, partition), () => {
        const address = { board: board.name, stream: season.stream, partition };
        return { type: "write", ...address, count: work.items.length, work: encodeWork(work) };
      });
      if (done === HERE) return receiver.write(board, season, partition, work);
      await this.#follower.reach(done.beat, season.stream);
      const outcomes = decodeOutcomes(done.value);
      await this.#follower.reachVersion(season.stream, newestVersion(outcomes, season.seasonId));
      return outcomes;
    };
  }

  /** Gives the way to end the loan. */
  async borrow(board: Board, { stream }: SeasonEntry, partition: number): Promise<() => void> {
    const done = await this.#deliver(partitionSlot(board.id, partition), () => ({
      type: "borrow",
      board: board.name,
      stream,
      partition,
    }));
    if (done === HERE) return () => {};
    await this.#follower.reach(done.beat, stream);
    return () => void done.peer.send({ type: "give back", loan: done.value as number }).catch(() => {});
  }

  async lend(board: Board, season: SeasonEntry, partition: number, work?: EventWork): Promise<Loan> {
    const address = { board: board.name, stream: season.stream, partition };
    const request = (): PeerRequest => ({ type: "lend", ...address, work: work && encodeWork(work) });
    const done = await this.#deliver(partitionSlot(board.id, partition), request);
    if (done === HERE) return lendHere(board, season, partition, work);
    const { loan, share } = done.value as SentLoan;
    const giveBack = (): void => void done.peer.send({ type: "give back", loan }).catch(() => {});
    return { share: share === undefined ? undefined : decodeShare(share), giveBack };
  }

  /**
   * An operation that changes a board goes to the board's writer, so that its notes do not race a busy stream, and one
   * node sees all the adjustment ids that are on their way to the partitions.
   */
  async call(receiver: Receiver, operation: string, input: unknown, caller: Caller): Promise<unknown> {
    const { params } = input as { params?: { board?: string; season?: string } };
    const name = boardOf(params?.board ?? params?.season ?? "");
    const { boards, context } = this.#engine;
    await this.admit();
    if (name && !boards.entries.get(name)) await context.catalog.refresh();
    const boardId = boards.entries.get(name)?.id;
    if (boardId === undefined && this.#leases.self) return receiver.call(operation, input, caller);

    const slot = boardId === undefined ? choreSlot(operation) : partitionSlot(boardId, 0);
    const done = await this.#deliver(slot, () => ({ type: "call", operation, input, caller }));
    if (done === HERE) return receiver.call(operation, input, caller);
    await this.#follower.reach(done.beat);
    if (boardId !== undefined && changesState(operation)) await this.#follower.reachBoard(boardId);
    return done.value;
  }

  /** Whether an operation names a season whose first partition, which looks after it, is on other nodes only. */
  isElsewhere(input: unknown): boolean {
    const { boards, context } = this.#engine;
    const { params } = (input ?? {}) as { params?: { season?: string } };
    const board = context.spread.holders && params?.season && boards.entries.get(boardOf(params.season));
    return board ? !context.spread.holders?.holdsHere(board.id, 0) : false;
  }

  /** Has one node answer an operation that no client can send. */
  async ask(node: ClusterNode | undefined, operation: string, input: unknown, caller: Caller): Promise<unknown> {
    const done = node && (await this.#peers.of(node).send({ type: "call", operation, input, caller }));
    if (!done) throw new Refusal("unavailable", "one of the nodes cannot be reached");
    return done.value;
  }

  /** For a reader. Reading a board may open its next season, and that change to the catalog is left to a writer. */
  delegateWrites(documents: Documents): void {
    const delegate = async <T>(peerRequest: PeerRequest): Promise<T> => {
      const done = (await this.#deliver(choreSlot("catalog"), () => peerRequest)) as Done;
      await this.#follower.reach(done.beat);
      return done.value as T;
    };
    documents.write = (changes) => delegate({ type: "documents", changes });
    documents.reserveIds = (count) => delegate({ type: "ids", count });
  }

  prune(): void {
    this.#peers.prune(this.#leases);
  }

  /** The request is made only if it has to travel. */
  async #deliver(slot: number, request: () => PeerRequest): Promise<Done | typeof HERE> {
    const done = await poll(SUCCESSION_MS, async () => {
      await this.admit();
      const writer = this.#leases.writerOf(slot);
      return writer?.id === this.#leases.nodeId ? HERE : writer && this.#peers.of(writer).send(request());
    });
    if (!done) throw new Refusal("unavailable", "no node that could write this can be reached");
    return done;
  }
}

function newestVersion(outcomes: readonly Outcome[], seasonId: string): number {
  let newest = 0;
  for (const outcome of outcomes)
    if (outcome.status !== "rejected" && outcome.season.seasonId === seasonId)
      newest = Math.max(newest, outcome.version);
  return newest;
}

/** Whether an operation may write. */
export function changesState(operation: string): boolean {
  return ((ROUTES as Record<string, Route>)[operation]?.method ?? "GET") !== "GET";
}
