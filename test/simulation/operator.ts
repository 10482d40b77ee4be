// An operator, who closes, approves, audits and erases, and the upkeep that only big or idle seasons would get.
import { writeCheckpoint } from "../../src/engine/ledger/checkpoint.ts";
import { PRELOAD } from "../../src/engine/seasons/season-documents.ts";
import { unloadIfUnusedSince } from "../../src/features/upkeep/unloading.ts";
import { isFrozen } from "../../src/rules/seasons/lifecycle.ts";
import { sealAll } from "../support/sealing.ts";
import { raceClaims } from "./check-claims.ts";
import { type Clients, LEAVERS, persist } from "./clients.ts";
import { type History, insist } from "./history.ts";
import type { World } from "./world.ts";

export class Operator {
  readonly #world: World;
  readonly #history: History;
  readonly #clients: Clients;

  constructor(world: World, history: History, clients: Clients) {
    this.#world = world;
    this.#history = history;
    this.#clients = clients;
  }

  /** Results from around the cutoff then arrive as the grace ends, and are slow to sync, so that they race the freeze. */
  async close() {
    const world = this.#world;
    const cutoff = world.next(2) ? undefined : new Date(world.scheduler.clock() + world.next(300) - 50).toISOString();
    const body = { cutoff, grace_seconds: world.pick(0, 0, 1) };
    const closed = await this.#describing("closeSeason", this.#clients.someSeason(), body);
    if (cutoff) this.#clients.board.cutoffMovedAt = world.scheduler.now;
    if (closed?.status !== "CLOSING") return;
    if (cutoff && world.next(2)) {
      const later = new Date(Date.parse(cutoff) + world.next(300)).toISOString();
      await this.#describing("closeSeason", closed.season_id, { ...body, cutoff: later });
      this.#clients.board.cutoffMovedAt = world.scheduler.now;
    }
    const { scheduler } = world;
    await scheduler.sleep(Math.max(0, Date.parse(closed.grace_ends_at) - scheduler.clock() - world.next(40)));
    world.slowSyncsUntil = scheduler.now + world.pick(0, 30);
    await this.#clients.play(3, Date.parse(closed.ends_at));
  }

  async approve() {
    const season = this.#clients.someSeason();
    const world = this.#world;
    // It may be just about to freeze.
    for (let tries = 0; tries < 4; tries++) {
      const snapshot = await persist(world, (life) => life.call("createSnapshot", { season }), "conflict");
      await world.scheduler.sleep(snapshot ? 0 : 300);
      if (!snapshot) continue;
      // A ban on the whole board races the approval.
      const banned = world.next(3) && this.#clients.ban();
      await world.scheduler.sleep(world.latency() * world.next(12));
      await this.#describing("approveSeason", season, { revision: snapshot.revision });
      return void (await Promise.all([banned, this.claim(season), this.claim(season)]));
    }
  }

  async audit(operation: "verifySeason" | "rebuildSeason", season = this.#clients.someSeason()) {
    const world = this.#world;
    let job = await persist(world, (life) => life.call(operation, { season }));
    for (let pauseMs = 20; job.state === "running"; pauseMs = Math.min(2 * pauseMs, 300)) {
      await world.scheduler.sleep(pauseMs);
      job = await persist(world, (life) => life.call("getJob", { id: job.job_id }));
    }
    insist(job.result?.ok, `${operation} of ${season} did not pass`, job);
    world.count(operation);
  }

  async erase() {
    const world = this.#world;
    const asJob = world.next(3) === 0;
    const players = (asJob ? LEAVERS : [world.pick(...LEAVERS)]).filter((id) => !this.#history.erasures.has(id));
    if (players.length === 0) return;
    for (const player of players) this.#history.erasures.set(player, world.scheduler.now);
    world.note(`${players} to be erased`);
    if (world.next(2)) await this.runChore("player index");
    if (asJob) await this.#eraseInJob(players);
    else await persist(world, (life) => life.call("erasePlayer", { player: players[0] }));
    world.count("erasure");
    await this.#clients.redeliver(true);
  }

  async #eraseInJob(player_ids: string[]) {
    const world = this.#world;
    let job = await persist(world, (life) => life.call("erasePlayers", {}, { player_ids }));
    while (job.state === "running") {
      await world.scheduler.sleep(200);
      job = await persist(world, (life) => life.call("getJob", { id: job.job_id }));
    }
    world.count("erasure job");
  }

  checkpoint() {
    if (this.#world.copies) return this.#onEach((life) => this.#checkpointParts(life));
    return this.#upkeep(async ({ engine, machine }, { season }) => {
      if (machine.role === "reader" || season.disposed) return;
      await writeCheckpoint(engine.context.store, season);
      this.#world.count("checkpoint");
    });
  }

  async #checkpointParts({ engine, machine }) {
    for (const season of machine.role === "reader" ? [] : [...engine.context.loadedSeasons.allParts()]) {
      if (season.disposed) continue;
      const only = season.partitions.length > 1 ? this.#world.pick(...season.held) : undefined;
      await writeCheckpoint(engine.context.store, season, only);
      this.#world.count(only ? "checkpoint of a partition" : "checkpoint");
    }
  }

  /** Has every node free the partitions that belong on others, however lately it has needed them. */
  trim() {
    return this.#onEach(({ engine }) => {
      for (const season of engine.context.loadedSeasons.allParts())
        for (const wanted of [season, ...season.partitions]) wanted.wantedAt = 0;
    });
  }

  /** Has the cluster take a season for a big one, which a node loads before it serves it. */
  markBig() {
    const change = { kind: PRELOAD, key: this.#clients.someSeason(), body: "1" };
    return persist(this.#world, (life) => life.engine.context.catalog.write([change]));
  }

  /** Several rounds, so that they meet appends, erasures and one another. */
  async seal() {
    const world = this.#world;
    for (let round = 0; round < 3; round++) {
      await this.#upkeep(async ({ engine, machine }) => {
        if (machine.role === "reader") return;
        await sealAll(engine.context.store);
        world.count("sealing");
      });
      await world.scheduler.sleep(world.next(100));
    }
  }

  unload() {
    return this.#upkeep(async ({ engine }, { board, season }) => {
      if (season.versions.holds || !board.partitionWriters.every((partitionWriter) => partitionWriter.idle)) return;
      this.#world.count("unload");
      await engine.context.loadedSeasons.unload(season.entry.stream);
    });
  }

  /** Has a frozen season's table written, and every node let go of the season, so that reads go to the table. */
  async putOnDisk(season = this.#clients.someSeason()) {
    await this.runChore("tables");
    await this.#onEach(async ({ engine }) => {
      const loaded = [...engine.context.loadedSeasons.all()].find(({ seasonId }) => seasonId === season);
      if (loaded && isFrozen(loaded.entry.life)) await unloadIfUnusedSince(engine, loaded, Infinity);
    });
  }

  /** Runs a chore on every writer, sooner than it is due. */
  runChore(name: string) {
    return this.#onEach(
      ({ machine, service }) => machine.role === "writer" && service.chores.find((chore) => chore.name === name).run(),
    );
  }

  claim(season = this.#clients.someSeason()) {
    return raceClaims(this.#world, this.#history, season);
  }

  #onEach(run) {
    return Promise.all(this.#world.machines.map(({ life }) => life.ask(() => run(life)).catch(() => {})));
  }

  #upkeep(run) {
    const season = this.#clients.someSeason();
    return persist(this.#world, async (life) => run(life, await life.engine.season(season)), "unavailable");
  }

  async #describing(operation: string, season: string, body) {
    const described = await persist(this.#world, (life) => life.call(operation, { season }, body), "conflict");
    if (!described) return;
    this.#world.count(operation);
    this.#history.descriptions.push(described);
    return described;
  }
}
