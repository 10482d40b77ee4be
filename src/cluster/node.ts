import type { Engine } from "../engine/engine.ts";
import { coalesce } from "../engine/pacer.ts";
import { healthOf } from "../features/operations/health.ts";
import type { ClusterReport, CopiesReport, Peers, Placement } from "../features/placement.ts";
import type { Service } from "../features/service.ts";
import type { Caller } from "../rules/access.ts";
import { type Failure, Refusal } from "../rules/refusal.ts";
import type { Cluster, ClusterNode, Observation } from "../store/cluster.ts";
import { ClockCheck } from "./clock-check.ts";
import { refuseToMix } from "./copies/agreement.ts";
import { Copies } from "./copies/copies.ts";
import { CatchUps } from "./following/catch-ups.ts";
import { FOLLOW_MS, Follower } from "./following/follower.ts";
import { HEAD_CHECK_MS, HeadCheck } from "./following/head-check.ts";
import { PRELOAD_MS, WarmStandby } from "./following/warm-standby.ts";
import { HEARTBEAT_MS, Leases } from "./leases.ts";
import { Loops } from "./loops.ts";
import { Tickets } from "./peers/envelope.ts";
import { changesState, Forwarder } from "./peers/forwarder.ts";
import { listenForPeers, type PeerListener } from "./peers/peer-listener.ts";
import { Receiver } from "./peers/receiver.ts";
import { poll } from "./poll.ts";
import { choreSlot, partitionSlot } from "./slots.ts";

export interface NodeOptions {
  /** A reader never writes to the database. */
  readonly role: "writer" | "reader";
  /** Where a writer listens for the other nodes, and where they reach it. */
  readonly peerHost: string;
  readonly peerPort: number;
  /** How many nodes hold each partition. By default, all of them. */
  readonly copies?: number;
}

const ANOTHER_NODE: Caller = { name: "cluster" };
const COPY_BANS_MS = 500;
/** A leaving node assumes that the others have noticed once none has sent it a request for this long. */
const QUIET_MS = 750;
const LONGEST_HANDOVER_MS = 5000;

/** Makes one engine part of the service that all the nodes on its database form. */
export class Node implements Placement {
  readonly #engine: Engine;
  readonly #cluster: Cluster;
  readonly #clock: ClockCheck;
  readonly #leases: Leases;
  readonly #warmStandby: WarmStandby;
  readonly #catchUps: CatchUps;
  readonly #follower: Follower;
  readonly #tickets: Tickets;
  readonly #forwarder: Forwarder;
  readonly #loops: Loops;
  readonly #copies: Copies | undefined;
  readonly #renew = coalesce(() => this.#leases.renew());
  #service: Service | undefined;
  #nodes: readonly ClusterNode[] = [];
  #listener: PeerListener | undefined;
  /** When another node last sent this one a request. */
  #lastPeerRequestAt = 0;

  private constructor(
    engine: Engine,
    cluster: Cluster,
    clock: ClockCheck,
    leases: Leases,
    warmStandby: WarmStandby,
    first: Observation,
    copies: number | undefined,
  ) {
    this.#engine = engine;
    this.#cluster = cluster;
    this.#clock = clock;
    this.#leases = leases;
    this.#warmStandby = warmStandby;
    this.#catchUps = new CatchUps(engine.context);
    this.#follower = new Follower(engine, cluster, this.#catchUps, first, (seen, skewMs) =>
      this.#observe(seen, skewMs),
    );
    this.#tickets = new Tickets(engine.secret, leases.nodeId);
    this.#forwarder = new Forwarder(engine, leases, this.#follower, this.#tickets);
    this.#loops = new Loops(engine.context.log);
    this.#copies = copies === undefined ? undefined : new Copies(copies, engine, leases, warmStandby, this.#tickets);
  }

  /** Creates the node. Call it before any season is loaded, so that no commit falls between a load and following. */
  static async open(engine: Engine, cluster: Cluster, { role, copies }: NodeOptions): Promise<Node> {
    const clock = new ClockCheck(engine.context.log);
    const leases = new Leases(cluster, engine.context.randomBytes(12).toString("hex"), clock);
    engine.context.loadedSeasons.tables.mayDiscard = role === "writer";
    const warmStandby = await WarmStandby.create(engine, leases, role === "writer");
    const first = await cluster.observe();
    // A reader without the flag holds everything, which suits any cluster.
    if (role === "writer" || copies !== undefined) await refuseToMix(cluster, first, copies);
    if (first.lagMs > 0 && role === "writer")
      throw new Error("the database is a standby, which only --role reader can use");
    return new Node(engine, cluster, clock, leases, warmStandby, first, copies);
  }

  async ownsBoard(boardId: number): Promise<boolean> {
    return this.#forwarder.inTouch && this.#leases.holds(partitionSlot(boardId, 0));
  }

  async ownsChore(name: string): Promise<boolean> {
    return this.#forwarder.inTouch && this.#leases.holds(choreSlot(name));
  }

  report(): ClusterReport {
    const { nodeId: node, writers, share: leaseShare } = this.#leases;
    const caughtUpAt = Math.min(this.#follower.caughtUpAt, this.#catchUps.oldest);
    const lagSeconds = Math.max(0, this.#engine.context.clock() - caughtUpAt) / 1000;
    return { node, writers, leaseShare, lagSeconds, gaps: this.#catchUps.gaps };
  }

  copies(): CopiesReport | undefined {
    return this.#copies?.report();
  }

  get peers(): Peers {
    const self = this.#leases.nodeId;
    return {
      self,
      ids: () => this.#nodes.map(({ id }) => id),
      ask: (nodeId, operation, input) =>
        nodeId === self
          ? (this.#service as Service).callHere(operation, input, ANOTHER_NODE)
          : this.#forwarder.ask(
              this.#nodes.find(({ id }) => id === nodeId),
              operation,
              input,
              ANOTHER_NODE,
            ),
    };
  }

  /** Routes the service's writes through the cluster. Call it before the first request. */
  async attach(service: Service, options: NodeOptions, describe: (error: unknown) => Failure): Promise<void> {
    this.#service = service;
    const receiver = new Receiver(service, this.#cluster);
    const forwarder = this.#forwarder;
    this.#engine.writer.dispatch = forwarder.dispatchWith(receiver);
    this.#engine.writer.borrow = (board, season, partition) => forwarder.borrow(board, season, partition);
    this.#engine.writer.lend = (...loan) => forwarder.lend(...loan);
    service.call = (operation, input, caller) =>
      changesState(operation) || forwarder.isElsewhere(input)
        ? forwarder.call(receiver, operation, input, caller)
        : service.callHere(operation, input, caller);
    const { documents } = this.#engine.context.store;
    if (options.role === "reader") forwarder.delegateWrites(documents);
    // An outvoted node must not write the catalog either: even a read can open a season by this node's clock.
    const write = documents.write.bind(documents);
    documents.write = async (changes) => {
      this.#refuseIfOutvoted();
      return write(changes);
    };
    if (options.role === "reader") return;
    const address = { host: options.peerHost, port: options.peerPort };
    this.#listener = await listenForPeers(address, this.#tickets, (request) => {
      this.#lastPeerRequestAt = performance.now();
      return receiver.answer(request, () => forwarder.admit().then(() => this.#refuseIfOutvoted()), describe);
    });
  }

  /** Catches up with the database, and only then asks for leases. */
  async join(): Promise<void> {
    const { writer, context } = this.#engine;
    const [loops, follower] = [this.#loops, this.#follower];
    const headCheck = new HeadCheck(this.#engine, this.#leases, this.#catchUps);
    await follower.follow();
    void loops.repeat("following the database", FOLLOW_MS, follower.follow);
    void loops.repeat("renewing leases", HEARTBEAT_MS, this.#renew);
    const copies = this.#copies;
    const publish = async (): Promise<void> => {
      await this.#renew();
      await follower.follow();
      await this.#renew();
    };
    // With a limited number of copies, a node must be listed to learn its share. It gets leases as it comes to serve that.
    if (!copies) await this.#warmStandby.preload();
    if (this.#listener) {
      const self = { id: this.#leases.nodeId, url: this.#listener.url, writes: true };
      this.#leases.advertised = copies ? { ...self, copies: copies.count } : self;
      await publish();
    }
    if (copies) await copies.join(loops, publish);
    else void loops.repeat("preparing big seasons", PRELOAD_MS, async () => void (await this.#warmStandby.preload()));
    void loops.repeat("checking heads", HEAD_CHECK_MS, () => headCheck.run(follower.caughtUpAt));
    // Copies wide bans into the seasons that only this node has loaded, and those whose writer was away.
    void loops.repeat("settling bans", COPY_BANS_MS, () => writer.copyBans());
    context.log.info({ node: this.#leases.nodeId, url: this.#listener?.url }, "joined the cluster");
  }

  /** Hands this node's leases over while it still answers requests, so that no write fails. */
  async leave(): Promise<void> {
    const { self } = this.#leases;
    try {
      if (!self || !this.#forwarder.inTouch) return;
      this.#leases.advertised = { ...self, writes: false };
      await this.#renew();
      await this.#follower.follow();
      await this.#renew();
      await this.#copies?.handOver();
      if (this.#leases.writers > 0) await this.#untilQuiet();
      await this.#listener?.close();
      this.#leases.advertised = undefined;
      await this.#renew();
      await this.#cluster.leave(self.id);
    } catch (error) {
      this.#engine.context.log.warn({}, `the leases were left to expire: ${(error as Error).message}`);
    } finally {
      this.#loops.stop();
    }
  }

  async #untilQuiet(): Promise<void> {
    this.#lastPeerRequestAt = performance.now();
    await poll(LONGEST_HANDOVER_MS, async () => performance.now() - this.#lastPeerRequestAt > QUIET_MS || undefined);
  }

  #refuseIfOutvoted(): void {
    if (this.#clock.isOutvoted) throw new Refusal("unavailable", "this node's clock is wrong; try another node");
  }

  #observe({ nodes, servingSince }: Observation, skewMs: number): void {
    const { context } = this.#engine;
    context.servingSince = servingSince ?? context.clock();
    healthOf(this.#engine).clockSkewMs = skewMs;
    const { nodeId } = this.#leases;
    const others = nodes.filter(({ id }) => id !== nodeId);
    this.#clock.observe(skewMs, others);
    this.#nodes = nodes;
    this.#leases.observe(nodes);
    this.#forwarder.prune();
    this.#copies?.observe(nodes);
    // Writes to an outvoted node's slots wait until it has left, so it leaves now. The renewal loop logs any failure.
    if (this.#clock.isOutvoted && others.length < nodes.length) this.#renew().catch(() => {});
  }
}
