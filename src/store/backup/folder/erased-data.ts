/**
 * When points must go because they hold an erased player's data. Their files cannot be edited, since the hash chain of an
 * earlier point vouches for the bytes. So a full point, which lacks the data, starts a new chain, and older chains are deleted.
 *
 *     the last point before the erasure       half the time: a full point        the time is up: older chains go
 *     ├───────────────────────────────────────┼──────────────────────────────────┤
 */
import type { Point } from "./backup-folder.ts";

/** Whether an erasure came after some point of the newest chain that is `ms` old by now. */
export function needsFullPoint(points: readonly Point[], now: number, ms: number): boolean {
  return lastOverdue(points, now - ms / 2) >= points.findLastIndex(isFull);
}

/** The oldest point to keep. It starts a chain, and the newest chain always stays. */
export function firstToKeep(points: readonly Point[], now: number, ms: number): Point {
  const overdue = lastOverdue(points, now - ms);
  return points.find((point, i) => i > overdue && (i === 0 || isFull(point))) ?? points.findLast(isFull) ?? points[0];
}

/** The place of the last point that an erasure followed, among those taken by `time`. -1 if there is none. */
function lastOverdue(points: readonly Point[], time: number): number {
  return points.findLastIndex(
    ({ takenAt, erasureRevision }, i) =>
      takenAt <= time && i + 1 < points.length && points[i + 1].erasureRevision !== erasureRevision,
  );
}

function isFull({ parent }: Point): boolean {
  return parent === null;
}
