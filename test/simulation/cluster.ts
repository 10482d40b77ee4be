// What PostgreSQL keeps for a cluster (nodes, leases and commit feeds), in plain maps behind the same faulty link.
import type { Cluster, ClusterNode, FeedPosition, Observation } from "../../src/store/cluster.ts";
import { failAsOutage } from "../../src/store/failure.ts";
import { query } from "../../src/store/sql/database.ts";
import type { DatabaseLink } from "./database.ts";
import type { World } from "./world.ts";

/** A node that comes back after a lapse gets a new one, which frees its leases. */
type Membership = { node: ClusterNode; expiresAt: number; servingSince: number };

export class ClusterTables {
  readonly members = new Map<string, Membership>();
  readonly leases = new Map<string, Membership>();
  /** For each source, the streams that each of its commits reached. The newest source is last. */
  readonly sequences = new Map<string, number[][]>();
  sources = 0;

  live(now: number) {
    return [...this.members.values()].filter((member) => member.expiresAt > now);
  }

  servingSince(now: number) {
    const live = this.live(now);
    return live.length > 0 ? Math.max(...live.map((member) => member.servingSince)) : undefined;
  }
}

export class SimulatedCluster implements Cluster {
  lastPosition: FeedPosition | undefined;
  readonly #world: World;
  readonly #tables: ClusterTables;
  readonly #link: DatabaseLink;
  #source: string;
  #membership: Membership | undefined;

  constructor(world: World, link: DatabaseLink) {
    this.#world = world;
    this.#tables = world.tables;
    this.#link = link;
    this.#source = `${this.#tables.sources++}`;
  }

  /** Does for the ledger what a `CommitFeed` does: one transaction that ends with an entry in the feed. */
  async write(start, reached = (_): number[] => []) {
    const [source, { sequences }] = [this.#source, this.#tables];
    try {
      const [result, number] = await this.#link.write(function* () {
        const result = yield* start();
        const own = sequences.get(source) ?? [];
        sequences.delete(source);
        sequences.set(source, own);
        return [result, own.push(reached(result))];
      });
      if (this.lastPosition?.source !== source || this.lastPosition.number < number)
        this.lastPosition = { source, number };
      return result;
    } catch (error) {
      this.#source = `${this.#tables.sources++}`;
      return failAsOutage(error as Error);
    }
  }

  awaitReplication() {
    return this.write(function* () {});
  }

  async heartbeat(node: ClusterNode, ttlSeconds: number) {
    const tables = this.#tables;
    const [membership, nodes] = await this.#change((now) => {
      const fields = { node, expiresAt: now + ttlSeconds * 1000, servingSince: tables.servingSince(now) ?? now };
      const known = tables.members.get(node.id);
      tables.members.set(node.id, known && known.expiresAt > now ? Object.assign(known, fields) : fields);
      return [tables.members.get(node.id), this.#nodes(now)];
    });
    const lapsed = (this.#membership ?? membership) !== membership;
    this.#membership = membership;
    return { nodes, lapsed };
  }

  leave(nodeId: string) {
    return this.#change(() => void Object.assign(this.#tables.members.get(nodeId) ?? {}, { expiresAt: 0 }));
  }

  acquire(names: readonly string[], nodeId: string) {
    const { members, leases } = this.#tables;
    return this.#change((now) => {
      const taker = members.get(nodeId);
      for (const name of taker && taker.expiresAt > now ? names : [])
        if (!this.#holder(name, now)) leases.set(name, taker!);
      return names.map((name) => this.#holder(name, now));
    });
  }

  release(names: readonly string[], nodeId: string) {
    const { members, leases } = this.#tables;
    return this.#change(() => {
      for (const name of names) if (leases.get(name) === members.get(nodeId)) leases.delete(name);
    });
  }

  holders(names: readonly string[]) {
    return this.#ask((now) => names.map((name) => this.#holder(name, now)));
  }

  observe(): Promise<Observation> {
    const revision = query("SELECT value FROM rankledger_counters WHERE name = 'revision'");
    return this.#ask((now) => ({
      time: now,
      nodes: this.#nodes(now),
      servingSince: this.#tables.servingSince(now),
      sequences: new Map(
        [...this.#tables.sequences].map(([source, sequences]) => [source, sequences.length] as const).reverse(),
      ),
      revision: this.#world.disk.connection.run(revision)[0][0],
      lagMs: 0,
    }));
  }

  async appendedBetween(before: Observation, after: Observation) {
    const streams = [...after.sequences]
      .filter(([source]) => source !== this.#source)
      .flatMap(([source, last]) => this.#tables.sequences.get(source)!.slice(before.sequences.get(source), last));
    if (streams.length === 0) return [];
    return this.#ask(() => (this.#world.strikes("beats forgotten") ? undefined : [...new Set(streams.flat())]));
  }

  #nodes(now: number) {
    const nodes = this.#tables.live(now).map((member) => member.node);
    return nodes.sort((a, b) => (a.id < b.id ? -1 : 1));
  }

  #holder(name: string, now: number) {
    const member = this.#tables.leases.get(name);
    return member && member.expiresAt > now ? member.node : undefined;
  }

  #ask(perform: (now: number) => any) {
    return this.#link.ask(() => perform(this.#world.scheduler.clock())).catch(failAsOutage);
  }

  #change(perform: (now: number) => any) {
    return this.#link.change(() => perform(this.#world.scheduler.clock())).catch(failAsOutage);
  }
}
