/** Keeps an event that arrives after it has left a board's window from counting even for a moment. */
import { isRejection, type Rejection } from "../../rules/refusal.ts";
import { EXPIRY_AUTHOR, expiryOf } from "../../rules/scores/commands.ts";
import { dueExpiry } from "../../rules/seasons/window.ts";
import { recordAdjustment } from "./decide-bans.ts";
import type { Draft, DraftPlayer } from "./draft.ts";
import type { LedgerReads } from "./ledger-reads.ts";

/** Records an expiry first, if one is due before an event of this time, or with no time at once. */
export function expireBefore(
  draft: Draft,
  player: DraftPlayer,
  reads: LedgerReads,
  time?: number,
): Rejection | undefined {
  const { season, partition, now } = draft;
  const upTo = dueExpiry(season.entry, player.standing, now, time);
  if (upTo === undefined) return undefined;
  const adjustment = expiryOf(player.id, upTo, `${partition.stream}:at:${partition.records + draft.records.length}`);
  const record = recordAdjustment(draft, player, reads, { adjustment, author: EXPIRY_AUTHOR, time: now });
  return isRejection(record) ? record : undefined;
}
