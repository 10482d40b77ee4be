// Drives a SeasonIndex with random standings, beside a plain sorted array that says what it should answer.
import { expect } from "vitest";
import { PlayerPacker } from "../../src/index/players/player-packer.ts";
import { packPreface } from "../../src/index/preface.ts";
import { neighbors, page, ranks } from "../../src/index/query/queries.ts";
import { SeasonView } from "../../src/index/query/season-view.ts";
import { SeasonIndex } from "../../src/index/season-index.ts";
import { Pool } from "../../src/memory/pool.ts";
import { emptyStanding, NEVER } from "../../src/rules/scores/standing.ts";
import { naiveRanking, random, TINY_LIMITS } from "./naive.ts";

export { random };

export function someRules(seed) {
  const column = (name, bit) => ({ name, order: (seed >> bit) & 1 ? "asc" : "desc", decimals: 0 });
  return {
    columns: (seed >> 2) & 1 ? [column("a", 0), column("b", 1)] : [column("a", 0)],
    operator: "latest",
    ties: ["shared", "earliest", "dense"][seed % 3],
    segments: (seed >> 3) & 1 ? ["region"] : [],
    partitions: 1,
  } as any;
}

// Common prefixes, prefixes of each other, and ids whose UTF-16 order is not their UTF-8 order.
const STEMS = ["", "p", "player-with-a-long-common-prefix-", "\u{1F600}", "\uFF5E", "\x7f\u{1F600}"];

export class IndexDriver {
  pool = new Pool(true);
  versions: any[] = [];
  rules;
  index;
  #next;
  #options;
  #players = new Map();
  #records = 0;

  constructor(rules, next, { limits = TINY_LIMITS, players = 300, modelled = true, regions = 3 } = {}) {
    this.rules = rules;
    this.#next = next;
    this.#options = { players, modelled, regions };
    this.index = new SeasonIndex(this.pool, { rules, seed: [next(1e9), 7], limits });
  }

  commitRandom(count, removalShare) {
    const next = this.#next;
    // Squaring makes a few regions large and most of them small. An empty value leaves the segment.
    const { regions } = this.#options;
    const someRegion = () => (next(5) ? `r${Math.floor(next(regions * 10) ** 2 / (regions * 100))}` : "");
    const change = () => {
      const n = next(this.#options.players);
      return {
        id: STEMS[n % STEMS.length] + Math.floor(n / STEMS.length),
        score: this.rules.columns.map(() => (next(4) ? next(9) - 4 : (next(2e9) - 1e9) * 9e6)),
        reachedAt: (next(5) - 2) * 1e12,
        banned: next(100) < removalShare * 100,
        region: this.rules.segments.length > 0 && next(5) ? someRegion() : undefined,
        tally: next(5) ? undefined : Array.from({ length: next(4) ** 2 }, () => next(1e9) / 8),
        metadata: next(3) ? undefined : `{"n":${next(1000) ** next(5)}}`,
        scoreVersion: next(6) ? -1 : next(100),
        setAt: next(6) ? NEVER : next(100),
        time: next(4) ? next(1e9) * 2000 : next(60_000),
      };
    };
    this.commit(Array.from({ length: count }, change));
  }

  commit(changes) {
    const effects = changes.map((change, i) => {
      const known = this.#players.get(change.id);
      const player = known?.player ?? this.#players.size;
      const { score, reachedAt = 0, banned = false, metadata, region, scoreVersion = -1, setAt = NEVER } = change;
      const memberships = this.rules.segments.map(() =>
        region === undefined ? undefined : { value: region, namedAt: reachedAt / 2 },
      );
      const after = emptyStanding();
      Object.assign(after, {
        score,
        reachedAt,
        banned,
        metadata,
        memberships,
        scoreVersion,
        setAt,
        tally: change.tally,
      });
      const { time = 0 } = change;
      const newest = Math.max(time, known?.newest ?? 0);
      this.#players.set(change.id, { ...change, player, record: this.#records + i, after, newest });
      const newPlayerId = known ? undefined : change.id;
      return { player, previous: known?.record ?? -1, newPlayerId, erased: false, time, after };
    });
    const writer = this.index.edit();
    writer.apply(effects, this.#records);
    this.#records += effects.length;
    this.#publish(writer);
  }

  /** Gives a player a stand-in for an id. The model lists them under it, though views show no id. */
  erase(id, standIn) {
    const row = this.#players.get(id);
    this.#players.delete(id);
    this.#players.set(standIn, { ...row, id: standIn, record: this.#records });
    const writer = this.index.edit();
    writer.apply([{ player: row.player, previous: row.record, erased: true, standIn, time: 0 }], this.#records++);
    this.#publish(writer);
  }

  #publish(writer = this.index.edit()) {
    const address = this.index.publish(writer, this.#records);
    const everyone = this.#options.modelled ? [...this.#players.values()] : [];
    const model = everyone.filter((row) => !row.banned);
    this.versions.push({ address, everyone, model, retired: writer.arena.takeRetired() });
  }

  /** A version's players as a checkpoint holds them, one to a part: the listed in order, then the rest. */
  pack(version) {
    const view = this.view(version);
    const unlisted = version.everyone.filter((row) => row.banned).map((row) => view.handleOf(row.player));
    return [...view.handles(0, view.total), ...unlisted].map((player) => {
      const part = new Int32Array(100);
      return part.subarray(0, new PlayerPacker(this.index.shape.layout).pack(player, view.records, part, 0));
    });
  }

  /** Goes back to a version, in a new index that is loaded from these parts. Gives whether that took them all. */
  restore(version, parts = this.pack(version)) {
    const description = this.index.shape.describe();
    const preface = Array.from(
      packPreface(this.index.shape, version.address),
      (part) => new Int32Array(new Uint8Array(part).buffer),
    );
    const count = version.everyone.length;
    this.#records = this.view(version).records;
    this.#players = new Map(version.everyone.map((row) => [row.id, row]));
    this.dispose();
    this.versions = [];
    this.index = new SeasonIndex(this.pool, description);
    const loader = this.index.loader(count);
    Array.from(loader.prepare());
    const sound = [...preface, ...parts].every((part) => loader.add(part));
    loader.finish();
    this.#publish();
    return sound;
  }

  /** Frees, and so poisons, all that only older versions need. */
  keepVersions(count) {
    for (const version of this.versions.splice(0, this.versions.length - count)) this.#free(version);
    this.#free(this.versions[0]);
  }

  view(version, segment?) {
    return new SeasonView(this.index.shape, version.address, segment);
  }

  dispose() {
    this.keepVersions(1);
    const writer = this.index.edit();
    Array.from(writer.dispose());
    this.#free({ retired: writer.arena.takeRetired() });
  }

  #free(version) {
    for (const block of version.retired.blocks.splice(0)) this.pool.free(block);
  }
}

export function expectView(view, rows) {
  const expected = naiveRanking(view.rules, rows).map((row) => [
    row.rank,
    row.id,
    row.score,
    row.reachedAt,
    row.region || undefined,
    row.scoreVersion >= 0 ? row.scoreVersion : undefined,
    row.metadata,
  ]);
  const shown = (entry) => [
    entry.rank,
    entry.playerId,
    entry.score,
    entry.reachedAt,
    entry.segments?.region,
    entry.scoreVersion,
    entry.metadata,
  ];
  const same = (entries, wanted) => expect(JSON.stringify(entries.map(shown))).toBe(JSON.stringify(wanted));
  const all = page(view, { offset: 0 }, expected.length + 1).entries;
  same(all, expected);
  const ids = expected.map((row) => row[1]);
  same(ranks(view, ids), expected);
  expect(ranks(view, ["nobody"])).toEqual([undefined]);
  for (let i = 0; i < expected.length; i += 1 + (expected.length >> 4)) {
    same(neighbors(view, ids[i], 3), expected.slice(Math.max(0, i - 3), i + 4));
    same(page(view, { after: all[i] }, 5).entries, expected.slice(i + 1, i + 6));
    same(page(view, { before: all[i] }, 5).entries, expected.slice(Math.max(0, i - 5), i));
    if (view.rules.ties === "dense") expect(view.scoreOfDenseRank(all[i].rank)).toEqual(all[i].score);
  }
}
