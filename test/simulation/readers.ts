// Players and auditors, who look at rankings and snapshots on any node and note what they saw.
import { hash } from "node:crypto";
import type { Reading, ReadTarget } from "../../src/engine/gateway.ts";
import { neighbors, page, ranks } from "../../src/index/query/queries.ts";
import { scoreValue } from "../../src/rules/scores/score.ts";
import { random } from "../support/naive.ts";
import { parseLines } from "../support/seasons.ts";
import { groupsIn } from "./check-groups.ts";
import { type Clients, persist } from "./clients.ts";
import { type History, insist, type Sighting } from "./history.ts";
import type { Life } from "./life.ts";
import type { World } from "./world.ts";

const TOP = 100;

export class Readers {
  readonly #world: World;
  readonly #history: History;
  readonly #clients: Clients;

  constructor(world: World, history: History, clients: Clients) {
    this.#world = world;
    this.#history = history;
    this.#clients = clients;
  }

  /** The newest version, or one that some node has shown, of a season or one of its segments. */
  look() {
    const world = this.#world;
    const { name, settings } = this.#clients.board;
    const seasonId = this.#clients.someSeason();
    const version = world.next(3) ? undefined : this.#someVersion(seasonId);
    const seats = settings.league
      ? [
          { name: "division", value: "iron" },
          { name: "cohort", value: "tin-1" },
        ]
      : [];
    const segment = world.pick(
      undefined,
      ...seats,
      ...settings.segments.map((name) => ({ name, value: `v${world.next(3)}` })),
    );
    const target = { target: version === undefined ? world.pick(name, seasonId) : seasonId, version, segment };
    const refusals = ["version_expired", "version_not_reached", "season_not_found"];
    return persist(world, (life) => this.lookAt(life, target, world.pick(0, 0, 150)), ...refusals);
  }

  lookAt(life: Life, target: ReadTarget, milliseconds = 0) {
    const shownBefore = new Map(life.shown);
    // A query is run again after a miss, and must then ask the same.
    const seed = this.#world.next(2 ** 30);
    return life.read(target, milliseconds, (reading) => {
      const { seasonId, version } = reading;
      // An empty season that was discarded may be opened again under its id, and then counts its versions anew.
      const isReplaced = reading.stream !== (life.streams.get(seasonId) ?? reading.stream);
      if (isReplaced) for (const shown of [shownBefore, life.shown]) shown.delete(seasonId);
      life.streams.set(seasonId, reading.stream);
      const floor = shownBefore.get(seasonId) ?? 0;
      const right = target.version === undefined ? version >= floor : version === target.version;
      insist(right, `${life.machine.name} read ${seasonId} at version ${version}, after it showed ${floor}`, target);
      const seen = this.#query(reading, random(seed));
      life.shown.set(seasonId, Math.max(version, life.shown.get(seasonId) ?? 0));
      this.#clients.learn(seasonId);
      this.#saw(life, "read", { seasonId, version, segment: target.segment, ...seen });
      return version;
    });
  }

  /** A version that may have to be rebuilt from the ledger. */
  exportPast() {
    const season = this.#clients.someSeason();
    const version = this.#someVersion(season);
    return persist(this.#world, async (life) => {
      this.#sawLines(life, season, version, await life.download("exportSeason", { season }, { version: `${version}` }));
    });
  }

  /** Describes a season, and holds each snapshot's bytes against its hash. An erasure changes the bytes first. */
  async inspect(life: Life, season: string, settled = false) {
    const described = await life.call("getSeason", { season });
    this.#history.descriptions.push(described);
    for (const { revision, leaderboard_version, sha256 } of described.snapshots) {
      const text = await life.download("snapshotStandings", { season, revision: `${revision}` });
      const mayDiffer = !settled && this.#history.erasures.size > 0;
      insist(mayDiffer || hash("sha256", text) === sha256, `revision ${revision} of ${season} lost its hash`, text);
      this.#sawLines(life, season, leaderboard_version, text);
    }
    return described;
  }

  #someVersion(seasonId: string) {
    return Math.max(0, (this.#world.someLife().shown.get(seasonId) ?? 0) - this.#world.next(4));
  }

  /** The top, the page after it, one player's neighbours and a few ranks. */
  #query(reading: Reading, next: (bound: number) => number) {
    const { view } = reading;
    const limit = view.total > TOP ? TOP : 1 + next(view.total + 1);
    const top = page(view, { offset: 0 }, limit);
    const rest = top.entries.length > 0 ? page(view, { after: top.entries.at(-1)! }, 1000).entries : [];
    const runs = [
      { offset: 0, limit, entries: top.entries },
      { offset: limit, limit: 1000, entries: rest },
    ];
    const place = next(top.entries.length);
    const around = top.entries[place]?.playerId && neighbors(view, top.entries[place].playerId, 2);
    if (around) runs.push({ offset: Math.max(0, place - 2), limit: Math.min(place, 2) + 3, entries: around });
    const ids = Array.from({ length: 4 }, () => `p${next(this.#clients.players)}`);
    const shown = (entry) => entry && entryOf(view.rules.columns, entry);
    return {
      total: view.total,
      groups: groupsIn(reading),
      runs: runs.map((run) => ({ ...run, entries: run.entries.map(shown) })),
      lookups: ranks(view, ids).map((entry, i): [string, any] => [ids[i], shown(entry)]),
    };
  }

  #sawLines(life: Life, seasonId: string, version: number, text: string) {
    const entries = parseLines(text);
    const runs = [{ offset: 0, limit: Infinity, entries }];
    this.#saw(life, "download", { seasonId, version, total: entries.length, runs, lookups: [] });
  }

  #saw(life: Life, kind: string, seen: Omit<Sighting, "how" | "at">) {
    const how = `a ${kind} on ${life.machine.name}`;
    this.#world.note(`${how} sees ${seen.total} players in ${seen.seasonId} at ${seen.version}`);
    this.#history.sightings.push({ ...seen, how, at: this.#world.scheduler.now });
  }
}

function entryOf(columns, { rank, playerId, score, reachedAt, segments, metadata }) {
  return {
    rank,
    player_id: playerId,
    score: scoreValue(columns, score),
    reached_at: new Date(reachedAt).toISOString(),
    ...(segments && { segments: { ...segments } }),
    ...(metadata && { metadata: JSON.parse(metadata) }),
  };
}
