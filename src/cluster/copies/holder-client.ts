/** Takes the engine's questions to the nodes that hold the partitions, and to other copies when one fails or is slow. */
import type { Engine } from "../../engine/engine.ts";
import { within } from "../../engine/pacer.ts";
import type { HolderAnswer, HolderRequest, Holders } from "../../engine/seasons/holders.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { ClusterNode } from "../../store/cluster.ts";
import type { Leases } from "../leases.ts";
import type { Tickets } from "../peers/envelope.ts";
import { PeerPool } from "../peers/peer-pool.ts";
import { partitionSlot } from "../slots.ts";
import type { Keeper } from "./keeper.ts";

/** A holder that has not answered by then has its partitions asked of another copy too. */
const SLOW_MS = 100;
/** When all holders are slow, asking twice would only add to their load. So slow also means this many times the usual. */
const SLOW_FACTOR = 4;
const LONGEST_SLOW_MS = 500;
/** For this long after a holder failed or was slow, other copies are asked first. */
const AVOID_MS = 2000;
const READ_TIMEOUT_MS = 3000;

interface Inquiry {
  readonly boardId: number;
  readonly request: (partitions: readonly number[]) => HolderRequest;
  readonly patient: boolean;
  /** Why the last holder that failed did. */
  cause?: string;
}

export class HolderClient implements Holders {
  readonly self: string;
  readonly #engine: Engine;
  readonly #leases: Leases;
  readonly #keeper: Keeper;
  /** Apart from those that carry writes, since a batch is answered whole. */
  readonly #peers: PeerPool;
  readonly #failedAt = new Map<string, number>();
  /** Which copy this node asks first, so that the nodes together use all of them. */
  readonly #turn: number;
  /** A moving average of how long answers take. */
  #usualMs = 0;

  constructor(engine: Engine, leases: Leases, keeper: Keeper, tickets: Tickets) {
    this.self = leases.nodeId;
    this.#engine = engine;
    this.#leases = leases;
    this.#keeper = keeper;
    this.#peers = new PeerPool(tickets, engine.context);
    this.#turn = Number.parseInt(leases.nodeId.slice(0, 4), 16);
  }

  get copies(): number {
    return this.#leases.placement.copies;
  }

  nodes(): string[] {
    return this.#leases.placement.nodes.map(({ id }) => id);
  }

  of(boardId: number, partition: number): string[] {
    const slot = partitionSlot(boardId, partition);
    const writer = this.#leases.writerOf(slot)?.id;
    const ids = this.#leases.placement.holdersOf(slot).map(({ id }) => id);
    return ids.toSorted((a, b) => Number(b === writer) - Number(a === writer));
  }

  holdsHere(boardId: number, partition: number): boolean {
    return this.#keeper.serves(partitionSlot(boardId, partition));
  }

  belongsHere(boardId: number, partition: number): boolean {
    return this.#keeper.keeps(partitionSlot(boardId, partition));
  }

  writesHere(boardId: number, partition: number): boolean {
    return this.#leases.holds(partitionSlot(boardId, partition));
  }

  ask(
    boardId: number,
    partitions: readonly number[],
    request: Inquiry["request"],
    patient = false,
  ): Promise<HolderAnswer[]> {
    const answers = this.#gather({ boardId, request, patient }, partitions, []);
    return patient ? answers : within(READ_TIMEOUT_MS, answers, "no node that holds this season answered in time");
  }

  async call(nodeId: string, request: HolderRequest): Promise<unknown> {
    const node = this.#leases.placement.nodes.find(({ id }) => id === nodeId);
    if (!node) throw new Refusal("unavailable", `node ${nodeId} has left the cluster`);
    return this.#send(node, request, true);
  }

  prune(): void {
    this.#peers.prune(this.#leases);
    for (const id of this.#failedAt.keys()) if (!this.#leases.isAlive(id)) this.#failedAt.delete(id);
  }

  async #gather(inquiry: Inquiry, partitions: readonly number[], tried: readonly string[]): Promise<HolderAnswer[]> {
    const shares = new Map<ClusterNode, number[]>();
    for (const partition of partitions) {
      const node = this.#choose(partitionSlot(inquiry.boardId, partition), tried, shares);
      if (!node) throw unanswered(partition, inquiry);
      shares.set(node, [...(shares.get(node) ?? []), partition]);
    }
    return (await Promise.all(Array.from(shares, ([node, own]) => this.#race(inquiry, node, own, tried)))).flat();
  }

  /** The best copy is one that has not failed lately; then this node's own; then one that is being asked anyway. */
  #choose(slot: number, tried: readonly string[], asked: ReadonlyMap<ClusterNode, unknown>): ClusterNode | undefined {
    const holders = this.#leases.placement.holdersOf(slot);
    const now = performance.now();
    let best: ClusterNode | undefined;
    for (let i = 0, bestMerit = -1; i < holders.length; i++) {
      const node = holders[(i + this.#turn) % holders.length];
      const isSound = now - (this.#failedAt.get(node.id) ?? -Infinity) > AVOID_MS;
      const merit = (isSound ? 4 : 0) + (node.id === this.self ? 2 : 0) + (asked.has(node) ? 1 : 0);
      if (merit > bestMerit && !tried.includes(node.id)) [best, bestMerit] = [node, merit];
    }
    return best;
  }

  /** Asks one node, and the other copies as well once it has failed or is slow. The first whole answer counts. */
  #race(inquiry: Inquiry, node: ClusterNode, partitions: number[], tried: readonly string[]): Promise<HolderAnswer[]> {
    return new Promise((resolve, reject) => {
      let others: Promise<unknown> | undefined;
      /** Gives the error if they fail too. */
      const askOthers = (): Promise<unknown> => {
        others ??= this.#gather(inquiry, partitions, [...tried, node.id]).then(resolve, (error) => error);
        return others;
      };
      const giveUp = (): void => {
        this.#failedAt.set(node.id, performance.now());
        void askOthers();
      };
      const slowMs = Math.min(Math.max(SLOW_MS, SLOW_FACTOR * this.#usualMs), LONGEST_SLOW_MS);
      const timer = inquiry.patient ? undefined : setTimeout(giveUp, slowMs);
      const askedAt = performance.now();
      this.#send(node, inquiry.request(partitions), inquiry.patient).then(
        (value) => {
          clearTimeout(timer);
          if (timer) this.#usualMs += (Math.min(performance.now() - askedAt, slowMs) - this.#usualMs) / 16;
          resolve([{ partitions, value }]);
        },
        async (error) => {
          clearTimeout(timer);
          if (error instanceof Refusal) inquiry.cause = error.message;
          if (!isVerdict(error)) giveUp();
          const other = await askOthers();
          reject(isVerdict(error) ? error : other);
        },
      );
    });
  }

  async #send(node: ClusterNode, request: HolderRequest, patient: boolean): Promise<unknown> {
    if (node.id === this.self) return this.#engine.holderService.answer(request);
    const done = await this.#peers.of(node).send({ type: patient ? "long read" : "read", request });
    if (!done) throw new Refusal("unavailable", `node ${node.id} cannot be reached`);
    return done.value;
  }
}

function unanswered(partition: number, { cause }: Inquiry): Refusal {
  const detail = `no node that holds partition ${partition} of this season can answer`;
  return new Refusal("unavailable", cause ? `${detail}: ${cause}` : detail);
}

/** Whether a holder answered that the thing asked for is not there, rather than failing to answer. */
function isVerdict(error: unknown): boolean {
  return error instanceof Refusal && error.code !== "unavailable";
}
