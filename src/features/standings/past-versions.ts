/** A version that has left memory costs a rebuild, so its readers share one copy, which lingers for the next. */
import type { Engine, Hold, Season } from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Snapshot } from "../../rules/seasons/lifecycle.ts";
import { perEngine } from "../per-engine.ts";

const LINGER_MS = 30_000;
/** Two copies of any size are allowed, since revisions are compared in pairs. More must fit in this many players. */
const COPIED_PLAYERS = 5_000_000;
const LEAST_WEIGHT = 20_000;

interface Copy {
  readonly built: Promise<Hold>;
  readonly weight: number;
  readers: number;
  usedAt: number;
}

const copiesOf = perEngine(() => new Map<string, Copy>());

export function snapshotOf({ seasonId, entry }: Pick<Season, "seasonId" | "entry">, revision: number): Snapshot {
  const snapshot = entry.life.snapshots.at(revision - 1);
  if (!snapshot) throw new Refusal("not_found", `${seasonId} has no snapshot revision ${revision}`);
  return snapshot;
}

/** Release the hold when done. */
export function holdRevision(engine: Engine, season: Season, revision: number): Promise<Hold> {
  return holdVersion(engine, season, snapshotOf(season, revision).version);
}

export async function holdVersion(engine: Engine, season: Season, version: number): Promise<Hold> {
  if (season.inMemory(version)) return engine.holdAt(season, version);
  const copies = copiesOf(engine);
  // Each step of an erasure changes what the past shows.
  const key = `${season.entry.stream} ${version} ${season.milestones.erased}`;
  let copy = copies.get(key);
  if (!copy) {
    const weight = Math.max(season.playerCount, LEAST_WEIGHT);
    makeRoom(copies, weight);
    copy = { built: engine.holdAt(season, version), weight, readers: 0, usedAt: 0 };
    copies.set(key, copy);
    copy.built.catch(() => copies.delete(key));
  }
  const shared = copy;
  shared.readers++;
  const release = (): void => {
    shared.readers--;
    shared.usedAt = engine.context.clock();
  };
  return { ...(await shared.built), release };
}

export function dropIdleCopies(engine: Engine): void {
  drop(copiesOf(engine), engine.context.clock() - LINGER_MS);
}

/** Gives whether there was any copy that nobody is reading. */
export function dropUnreadCopies(engine: Engine): boolean {
  const copies = copiesOf(engine);
  const before = copies.size;
  drop(copies, Infinity);
  return copies.size < before;
}

function makeRoom(copies: Map<string, Copy>, weight: number): void {
  const fits = (): boolean =>
    copies.size < 2 || [...copies.values()].reduce((total, copy) => total + copy.weight, weight) <= COPIED_PLAYERS;
  if (!fits()) drop(copies, Infinity);
  if (!fits()) throw new Refusal("unavailable", "too many past versions are being read at once");
}

function drop(copies: Map<string, Copy>, usedBefore: number): void {
  for (const [key, copy] of copies) {
    if (copy.readers > 0 || copy.usedAt >= usedBefore) continue;
    copies.delete(key);
    void copy.built.then((hold) => hold.release());
  }
}
