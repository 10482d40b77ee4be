/** A node's part in a cluster that keeps a limited number of copies of each partition. */

import type { Engine } from "../../engine/engine.ts";
import type { CopiesReport } from "../../features/placement.ts";
import { BATCH_ERASURE, ERASURE } from "../../features/players/erasure/requests.ts";
import type { ClusterNode } from "../../store/cluster.ts";
import type { WarmStandby } from "../following/warm-standby.ts";
import type { Leases } from "../leases.ts";
import type { Loops } from "../loops.ts";
import type { Tickets } from "../peers/envelope.ts";
import { poll } from "../poll.ts";
import { partitionSlot, SLOT_NAMES } from "../slots.ts";
import { disagreement } from "./agreement.ts";
import { HolderClient } from "./holder-client.ts";
import { Keeper } from "./keeper.ts";

const KEEP_MS = 250;
const TRIM_MS = 1000;
/** Within the 30 seconds that supervisors commonly allow between SIGTERM and SIGKILL. */
const LONGEST_MOVE_MS = 20_000;

export class Copies {
  readonly count: number;
  readonly #engine: Engine;
  readonly #leases: Leases;
  readonly #keeper: Keeper;
  readonly #client: HolderClient;
  #complaint: string | undefined;

  constructor(count: number, engine: Engine, leases: Leases, warmStandby: WarmStandby, tickets: Tickets) {
    this.count = count;
    this.#engine = engine;
    this.#leases = leases;
    this.#keeper = new Keeper(engine, leases, warmStandby);
    this.#client = new HolderClient(engine, leases, this.#keeper, tickets);
    engine.spreadOver(this.#client);
    const { catalog, home } = engine.context;
    // A top that was read before an erasure ended may still name its players.
    for (const kind of [ERASURE, BATCH_ERASURE])
      catalog.listen(kind, () => home.publisher.tell({ type: "forget answers" }));
  }

  /** Loads this node's share, and then keeps up with the placement. `publish` makes its heartbeat known, to itself too. */
  async join(loops: Loops, publish: () => Promise<void>): Promise<void> {
    const prepare = async (): Promise<void> => {
      if (await this.#keeper.prepare()) await publish();
    };
    await prepare();
    void loops.repeat("loading this node's partitions", KEEP_MS, prepare);
    void loops.repeat("freeing other nodes' partitions", TRIM_MS, () => this.#keeper.trim());
  }

  /** For a node that has said that it is leaving: waits until the others have loaded what it serves. */
  async handOver(): Promise<void> {
    await poll(LONGEST_MOVE_MS, async () => this.#leases.writers === 0 || !this.#keeper.isNeeded || undefined);
  }

  report(): CopiesReport {
    const { placement } = this.#leases;
    const serving = SLOT_NAMES.map((_, slot) => placement.serving(slot));
    const shareOf = (counts: (ids: string[]) => boolean): number => serving.filter(counts).length / serving.length;
    const wanted = placement.copies || this.count;
    return {
      wanted,
      shares: new Map(placement.nodes.map(({ id }) => [id, shareOf((ids) => ids.includes(id))])),
      shortShare: shareOf((ids) => ids.length < wanted),
      holdersOf: (boardId, partition) =>
        this.#client.of(boardId, partition).filter((id) => serving[partitionSlot(boardId, partition)].includes(id)),
    };
  }

  observe(nodes: readonly ClusterNode[]): void {
    this.#client.prune();
    const complaint = disagreement(nodes);
    if (complaint && complaint !== this.#complaint) this.#engine.context.log.warn({}, complaint);
    this.#complaint = complaint;
  }
}
