import type { Band, Rules } from "./settings.ts";

export type SeasonStatus = "OPEN" | "CLOSING" | "FROZEN" | "FINAL";

/** What is settled when a season opens. Its first commit repeats this, so the hash chain covers it. */
export interface Opening {
  /** Never reused. With partitions, this stream holds the manifests, and the next ones the partitions. */
  readonly stream: number;
  readonly boardId: number;
  readonly seasonId: string;
  readonly rules: Rules;
  readonly openedAt: number;
  /** Null for no bound. */
  readonly startsAt: number | null;
  readonly endsAt: number | null;
}

export interface Snapshot {
  readonly revision: number;
  readonly version: number;
  readonly totalPlayers: number;
  readonly sha256: string;
  readonly createdAt: number;
  /** The brackets are fixed here, so that a later change to the board cannot change who was paid. */
  readonly approval?: { readonly by: string; readonly at: number; readonly brackets: readonly Band[] };
  readonly erasures: readonly { readonly at: number; readonly before: string; readonly after: string }[];
}

export interface Closing {
  readonly cutoff: number;
  /** When the board's name moves on. It is before the cutoff if that had to wait for an event dated ahead. */
  readonly switchAt: number;
  readonly graceSeconds: number;
}

/** Where a season stands: a fold over the notes in its stream. */
export interface Life {
  readonly status: SeasonStatus;
  readonly closing?: Closing;
  readonly snapshots: readonly Snapshot[];
  /** Nothing more may be written to it. */
  readonly discarded?: true;
}

/** A season as the catalog lists it. `life` is written in the same transaction as each note. */
export interface SeasonEntry extends Opening {
  readonly life: Life;
}

/** A record about the season as a whole. */
export type Note =
  | ({ readonly type: "close"; readonly by: string } & Closing)
  | { readonly type: "freeze"; readonly version: number; readonly totalPlayers: number; readonly sha256: string }
  | { readonly type: "approve"; readonly revision: number; readonly by: string; readonly brackets: readonly Band[] }
  /** The personal parts of these rows of the same stream were replaced, and now have these digests (hex). */
  | { readonly type: "erase"; readonly rows: readonly (readonly [first: number, digest: string])[] }
  /** The hashes of snapshots after an erasure. */
  | { readonly type: "rehash"; readonly snapshots: readonly { readonly revision: number; readonly sha256: string }[] }
  | { readonly type: "discard" }
  /** A version of a partitioned season: for each partition, its record count and the hash of its head (base64). */
  | { readonly type: "manifest"; readonly heads: readonly (readonly [records: number, hash: string])[] }
  /** The partitions' writers wait, until the next note that is not a manifest. */
  | { readonly type: "pause" }
  | { readonly type: "resume" };

export const NEW_LIFE: Life = { status: "OPEN", snapshots: [] };

export function lifeAfter(life: Life, note: Note, at: number): Life {
  const change = (revision: number, edit: (snapshot: Snapshot) => Partial<Snapshot>): Snapshot[] =>
    life.snapshots.map((snapshot) => (snapshot.revision === revision ? { ...snapshot, ...edit(snapshot) } : snapshot));
  switch (note.type) {
    case "close": {
      const { cutoff, switchAt, graceSeconds } = note;
      return { ...life, status: "CLOSING", closing: { cutoff, switchAt, graceSeconds } };
    }
    case "freeze": {
      const { version, totalPlayers, sha256 } = note;
      const snapshot = {
        revision: life.snapshots.length + 1,
        version,
        totalPlayers,
        sha256,
        createdAt: at,
        erasures: [],
      };
      return {
        ...life,
        status: life.status === "FINAL" ? "FINAL" : "FROZEN",
        snapshots: [...life.snapshots, snapshot],
      };
    }
    case "approve": {
      const approval = { by: note.by, at, brackets: note.brackets };
      return { ...life, status: "FINAL", snapshots: change(note.revision, () => ({ approval })) };
    }
    case "rehash": {
      const snapshots = life.snapshots.map((snapshot) => {
        const after = note.snapshots.find(({ revision }) => revision === snapshot.revision)?.sha256 ?? snapshot.sha256;
        if (after === snapshot.sha256) return snapshot;
        return { ...snapshot, sha256: after, erasures: [...snapshot.erasures, { at, before: snapshot.sha256, after }] };
      });
      return { ...life, snapshots };
    }
    case "discard":
      return { ...life, discarded: true };
    default:
      return life;
  }
}

/** Results completed at or after this belong to a later season. */
export function endOf(season: SeasonEntry): number | null {
  return season.life.closing?.cutoff ?? season.endsAt;
}

export function holds(season: SeasonEntry, time: number): boolean {
  return time >= (season.startsAt ?? -Infinity) && time < (endOf(season) ?? Infinity);
}

export function isFrozen(life: Life): boolean {
  return life.status === "FROZEN" || life.status === "FINAL";
}

/**
 * When results stop counting. Nobody could deliver one during an outage, so for a season that was open before the
 * service came back, the grace runs from then at the earliest.
 */
export function graceEndOf(season: SeasonEntry, boardGraceSeconds: number, servingSince: number): number | null {
  const end = endOf(season);
  if (end === null) return null;
  const interrupted = season.openedAt < servingSince && season.openedAt < end && !isFrozen(season.life);
  const from = interrupted ? Math.max(end, servingSince) : end;
  return from + (season.life.closing?.graceSeconds ?? boardGraceSeconds) * 1000;
}
