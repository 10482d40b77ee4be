/**
 * Release 0.1.0 kept a segment value's number in 16 bits. In a stream with more values than that, it misread a player's
 * segment, and wrote what it had read into the standing of their next record. The ledger cannot change, so such a
 * standing is corrected as it is applied: a record that cannot have moved the player leaves them where they were.
 */
import type { IndexShape } from "../../index/index-shape.ts";
import type { LedgerRecord } from "../../rules/scores/record.ts";
import { isAboutBans } from "../../rules/scores/refold.ts";
import type { Membership, Standing } from "../../rules/scores/standing.ts";
import type { Rules } from "../../rules/settings.ts";
import type { StreamCommit } from "./season-log.ts";

/** A stream with no more values than this has no such record. */
const MOST_VALUES_NEVER_MISREAD = 0xffff;

type Correction = (record: LedgerRecord, before: Standing, after: Standing) => Standing;

/** Undefined for a commit that needs none. */
export function segmentCorrection(shape: IndexShape, commit: StreamCommit): Correction | undefined {
  const isAffected = commit.mayMisreadSegments && shape.segmentCount > MOST_VALUES_NEVER_MISREAD;
  return isAffected ? withTrueSegments.bind(undefined, shape.rules) : undefined;
}

/** The standing that the record should have left. It equals `after` unless a segment was misread. */
function withTrueSegments(rules: Rules, record: LedgerRecord, before: Standing, after: Standing): Standing {
  const mayMove = (name: string, held: Membership): boolean => {
    if (record.adjustment) return !isAboutBans(record.adjustment);
    return record.erased || (Object.hasOwn(record.extras?.segments ?? {}, name) && record.time >= held.namedAt);
  };
  const memberships = rules.segments.map((name, i) => {
    const held = before.memberships[i];
    return held && !mayMove(name, held) ? held : after.memberships[i];
  });
  return { ...after, memberships };
}
