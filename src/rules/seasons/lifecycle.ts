import type { Seating } from "../leagues/seats.ts";
import type { Terms } from "../rewards/terms.ts";
import type { Rules } from "../settings.ts";

export type SeasonStatus = "OPEN" | "CLOSING" | "FROZEN" | "FINAL";
/** The ledger does not record a start, so `UPCOMING` goes by the clock. */
export type ShownStatus = SeasonStatus | "UPCOMING";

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
  /** In a league: the league season that came before it when it opened. */
  readonly follows?: string;
}

/** One revision. Its brackets and prizes, if any, are an admin's replacement for the season's, and hold for later revisions. */
export interface Snapshot extends Partial<Terms> {
  readonly revision: number;
  readonly version: number;
  readonly totalPlayers: number;
  readonly sha256: string;
  /** Only where the season ranks teams. An erasure leaves it as it is, since a team's line names no player. */
  readonly teamsSha256?: string;
  readonly createdAt: number;
  /** It was made while the clock was ahead, and the season was reopened. */
  readonly withdrawn?: true;
  /** The terms are fixed here, so that a later change to the board cannot change who was paid. */
  readonly approval?: Terms & { readonly by: string; readonly at: number };
  readonly erasures: readonly { readonly at: number; readonly before: string; readonly after: string }[];
}

export type ApprovedSnapshot = Snapshot & Required<Pick<Snapshot, "approval">>;

export interface Closing {
  readonly cutoff: number;
  /** When the board's name moves on. It is before the cutoff if that had to wait for an event dated ahead. */
  readonly switchAt: number;
  readonly graceSeconds: number;
  /** The clock closed it, and not an admin. */
  readonly scheduled?: true;
}

/** Where a season stands: a fold over the notes in its stream. */
export interface Lifecycle {
  readonly status: SeasonStatus;
  /** A new scheduled end, in place of the one that the season opened with. */
  readonly endsAt?: number;
  readonly closing?: Closing;
  readonly snapshots: readonly Snapshot[];
  /** The season is past its retention. It stays hidden, not deleted, until the clock is known to be right. */
  readonly expired?: true;
  /** Nothing more may be written to it. */
  readonly discarded?: true;
}

/** A season as the catalog lists it. `life` is written in the same transaction as each note. */
export interface SeasonEntry extends Opening {
  readonly life: Lifecycle;
}

/** A record about the season as a whole. */
export type Note =
  | ({ readonly type: "close"; readonly by: string } & Closing)
  | { readonly type: "reschedule"; readonly endsAt: number }
  | ({ readonly type: "freeze" } & Pick<Snapshot, "version" | "totalPlayers" | "sha256" | "teamsSha256" | keyof Terms>)
  /** Takes back what a clock that was ahead did: a scheduled close, the freeze and its approval. */
  | { readonly type: "reopen" }
  | { readonly type: "expire"; readonly expired: boolean }
  | ({ readonly type: "approve"; readonly revision: number; readonly by: string } & Terms)
  /** The personal parts of these rows of the same stream were replaced, and now have these digests (hex). */
  | { readonly type: "erase"; readonly rows: readonly (readonly [first: number, digest: string])[] }
  /** The hashes of snapshots after an erasure. */
  | { readonly type: "rehash"; readonly snapshots: readonly { readonly revision: number; readonly sha256: string }[] }
  | { readonly type: "discard" }
  | ({ readonly type: "seating" } & Partial<Seating>)
  /** A version of a partitioned season: for each partition, its record count and the hash of its head (base64). */
  | { readonly type: "manifest"; readonly heads: readonly (readonly [records: number, hash: string])[] }
  /** The partitions' writers wait, until the next note that is not a manifest. */
  | { readonly type: "pause" }
  | { readonly type: "resume" };

export const NEW_LIFECYCLE: Lifecycle = { status: "OPEN", snapshots: [] };

export function lifecycleAfter(life: Lifecycle, note: Note, at: number): Lifecycle {
  const change = (revision: number, edit: (snapshot: Snapshot) => Partial<Snapshot>): Snapshot[] =>
    life.snapshots.map((snapshot) => (snapshot.revision === revision ? { ...snapshot, ...edit(snapshot) } : snapshot));
  switch (note.type) {
    case "close": {
      const { type: _, by: __, ...closing } = note;
      return { ...life, status: "CLOSING", closing };
    }
    case "reschedule":
      return { ...life, endsAt: note.endsAt };
    case "reopen": {
      const closing = life.closing?.scheduled ? undefined : life.closing;
      const snapshots = life.snapshots.map(({ approval: _, ...snapshot }) => ({
        ...snapshot,
        withdrawn: true as const,
      }));
      return { endsAt: life.endsAt, status: closing ? "CLOSING" : "OPEN", closing, snapshots };
    }
    case "expire":
      return { ...life, expired: note.expired || undefined };
    case "freeze": {
      const { type: _, ...standings } = note;
      const snapshot = { revision: life.snapshots.length + 1, ...standings, createdAt: at, erasures: [] };
      return {
        ...life,
        status: life.status === "FINAL" ? "FINAL" : "FROZEN",
        snapshots: [...life.snapshots, snapshot],
      };
    }
    case "approve": {
      const { type: _, revision, by, ...terms } = note;
      const approval = { by, at, ...terms };
      return { ...life, status: "FINAL", snapshots: change(revision, () => ({ approval })) };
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
  return season.life.closing?.cutoff ?? scheduledEndOf(season);
}

export function scheduledEndOf(season: SeasonEntry): number | null {
  return season.life.endsAt ?? season.endsAt;
}

/** Whether its time is up, or an admin has ended it. Results may still arrive for it. */
export function hasEnded(season: SeasonEntry, now: number): boolean {
  return (season.life.closing?.switchAt ?? scheduledEndOf(season) ?? Infinity) <= now || isFrozen(season.life);
}

export function holds(season: SeasonEntry, time: number): boolean {
  return time >= (season.startsAt ?? -Infinity) && time < (endOf(season) ?? Infinity);
}

/** The revision that pays. A withdrawn one has lost its approval. */
export function newestApproved({ snapshots }: Lifecycle): ApprovedSnapshot | undefined {
  return snapshots.findLast((snapshot): snapshot is ApprovedSnapshot => snapshot.approval !== undefined);
}

export function isFrozen(life: Lifecycle): boolean {
  return life.status === "FROZEN" || life.status === "FINAL";
}

/** Whether a league's season cannot yet tell a newcomer from a player whose division is on its way. */
export function awaitsPlacing({ follows, life }: SeasonEntry, { placed }: Seating): boolean {
  return follows !== undefined && !placed && !isFrozen(life);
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
