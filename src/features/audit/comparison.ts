/** Compares the live index with one rebuilt from the ledger. What it reports names players by number only. */
import { catchUp, type Engine, type Hold, type Season } from "../../engine/index.ts";
import { rankedSlice, ranks } from "../../index/query/queries.ts";
import type { Segment } from "../../index/query/season-view.ts";
import type { Entry, View } from "../../index/query/view.ts";
import { Refusal } from "../../rules/refusal.ts";
import { compareScores, scoreJson } from "../../rules/scores/score.ts";
import type { Rules } from "../../rules/settings.ts";
import { timeText } from "../../rules/time.ts";
import { segmentsNamed } from "../standings/segments.ts";
import { hashStandings, rankedPages } from "../standings/standings.ts";
import { insist, Mismatch, type Tick } from "./mismatch.ts";
import { checkTeams } from "./team-check.ts";

const MOST_SAMPLES = 500;
const PLAYERS_PER_SAMPLE = 16;

export interface Agreement {
  readonly version: number;
  readonly totalPlayers: number;
  readonly sha256: string;
  readonly teamsSha256?: string;
}

/** Compares the two at the newest version that both have, and leaves the copy at it. Throws a `Mismatch`. */
export async function compareWithLive(engine: Engine, live: Season, copy: Season, tick: Tick): Promise<Agreement> {
  const served = await holdSameVersion(engine, live, copy);
  const rebuilt = copy.hold();
  try {
    if (served.version.tag !== rebuilt.version.tag) {
      throw new Mismatch(`version ${copy.version} has another hash in the live index than in the ledger`);
    }
    return await compareVersions(served, rebuilt, tick);
  } finally {
    served.release();
    rebuilt.release();
  }
}

/** For a season that is itself a replay of the ledger: its order, its counts and its lookups by id must agree. */
export function compareWithItself(replayed: Season, tick: Tick): Promise<Agreement> {
  const hold = replayed.hold();
  return compareVersions(hold, hold, tick).finally(hold.release);
}

async function compareVersions(served: Hold, rebuilt: Hold, tick: Tick): Promise<Agreement> {
  const sha256 = await hashStandings(rebuilt, agreedPages(served, rebuilt, tick));
  for (const name of rebuilt.season.rules.segments) {
    const listed = segmentsNamed(served, name);
    for await (const segment of segmentsNamed(rebuilt, name)) {
      for await (const _ of agreedPages(served, rebuilt, tick, segment));
      if ((await listed.next()).value?.value !== segment.value) throw otherValues(name);
    }
    if (!(await listed.next()).done) throw otherValues(name);
  }
  const teamsSha256 = await checkTeams(served, rebuilt, tick);
  const agreement = { version: rebuilt.version.number, totalPlayers: rebuilt.view().total, sha256 };
  return teamsSha256 ? { ...agreement, teamsSha256 } : agreement;
}

function otherValues(name: string): Mismatch {
  return new Mismatch(`the live index lists other values of the segment ${name} than the ledger`);
}

/** Brings whichever is behind up to the other, and holds the live index at that version. */
async function holdSameVersion({ context }: Engine, live: Season, copy: Season): Promise<Hold> {
  const { ledger } = context;
  for (;;) {
    const applied = live.version;
    if (copy.version < applied) await catchUp(ledger, copy);
    if (copy.version < applied) throw cutShort(applied, copy);
    await catchUp(ledger, live, { upToVersion: copy.version });
    if (live.version < copy.version) throw new Mismatch(`the live index cannot follow to version ${copy.version}`);
    const kept = live.versions.at(copy.version);
    if (kept) return live.hold(kept);
  }
}

/** An erasure changes the past under a comparison, so a difference proves nothing and the work must start again. */
export function refuseIfErasedSince(live: Season, version: number): void {
  if (live.milestones.erased > version) {
    throw new Refusal("unavailable", `a player was erased from ${live.seasonId} while it was being checked`);
  }
}

export function cutShort(applied: number, copy: Season): Mismatch {
  return new Mismatch(`the live index is at version ${applied}, but the ledger ends at ${copy.version}`);
}

/** Yields the rebuilt index's pages, each after checking it against the live index. */
async function* agreedPages(served: Hold, rebuilt: Hold, tick: Tick, segment?: Segment): AsyncGenerator<Entry[]> {
  insist(segment, () => countsDiffer(served.view(segment), rebuilt.view(segment)));
  let from = 0;
  for await (const page of rankedPages(rebuilt, segment)) {
    if (served !== rebuilt) insist(segment, () => pageDiffers(served.view(segment), page, from));
    from += page.length;
    yield page;
    await tick();
  }
}

/** Compares what a listing does not use: the counts by score range, and the ranks of players who are looked up by id. */
function countsDiffer(served: View, rebuilt: View): string | undefined {
  const { total, rules } = rebuilt;
  if (served.total !== total) return `the live index has ${served.total} players, and the ledger ${total}`;
  const step = Math.max(PLAYERS_PER_SAMPLE, Math.ceil(total / MOST_SAMPLES));
  for (let position = 0; position < total; position += step) {
    const [sample] = rankedSlice(rebuilt, position, 1);
    const [counted, expected] = [served, rebuilt].map((view) => view.countAtLeast(sample.score));
    if (counted !== expected) {
      const score = scoreJson(rules.columns, sample.score);
      return `the live index has ${counted} players on ${score} or better, and the ledger ${expected}`;
    }
    if (sample.playerId === null) continue;
    const [found] = ranks(served, [sample.playerId]);
    if (!sameEntry(rules, found, sample)) return `a lookup ${contrast(rules, found, sample)}`;
  }
  return undefined;
}

function pageDiffers(served: View, page: readonly Entry[], from: number): string | undefined {
  const { rules } = served;
  const listed = rankedSlice(served, from, page.length);
  const at = page.findIndex((entry, i) => !sameEntry(rules, listed[i], entry));
  return at < 0 ? undefined : `place ${from + at + 1} ${contrast(rules, listed[at], page[at])}`;
}

export function sameEntry(rules: Rules, a: Entry | undefined, b: Entry): boolean {
  if (!a || a.player !== b.player || a.rank !== b.rank || a.reachedAt !== b.reachedAt) return false;
  if (a.playerId !== b.playerId || a.metadata !== b.metadata) return false;
  if (compareScores(rules.columns, a.score, b.score) !== 0) return false;
  return a.segments === b.segments || rules.segments.every((name) => a.segments?.[name] === b.segments?.[name]);
}

function contrast(rules: Rules, served: Entry | undefined, rebuilt: Entry): string {
  const [live, ledger] = [describeEntry(rules, served), describeEntry(rules, rebuilt)];
  return live === ledger
    ? `gives ${live}, with another id, segment or metadata in the live index than in the ledger`
    : `gives ${live} in the live index, and ${ledger} in the ledger`;
}

export function describeEntry(rules: Rules, entry: Entry | undefined): string {
  if (!entry) return "nobody";
  const score = scoreJson(rules.columns, entry.score);
  return `player number ${entry.player} (rank ${entry.rank}, score ${score}, reached ${timeText(entry.reachedAt)})`;
}
