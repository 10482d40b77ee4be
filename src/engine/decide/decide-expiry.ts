/** Keeps an event that arrives after it has left a board's window from counting even for a moment. */
import { isRejection, type Rejection } from "../../rules/refusal.ts";
import { EXPIRY_AUTHOR, expiryOf } from "../../rules/scores/commands.ts";
import { readTally } from "../../rules/scores/counting.ts";
import { windowStart } from "../../rules/seasons/window.ts";
import { recordAdjustment } from "./decide-bans.ts";
import type { Draft, DraftPlayer } from "./draft.ts";
import type { LedgerReads } from "./ledger-reads.ts";

/** Records an expiry first if the player's last one would put an event of this time on the wrong side of the window. */
export function expireBefore(
  draft: Draft,
  player: DraftPlayer,
  reads: LedgerReads,
  time: number,
): Rejection | undefined {
  const { season, partition, now } = draft;
  const upTo = windowStart(season.entry, now);
  if (upTo === undefined) return undefined;
  const { expiredUpTo } = readTally(player.standing.tally, season.columns.length);
  if (time <= upTo === time <= expiredUpTo) return undefined;
  const adjustment = expiryOf(player.id, upTo, `${partition.stream}:at:${partition.records + draft.records.length}`);
  const record = recordAdjustment(draft, player, reads, { adjustment, author: EXPIRY_AUTHOR, time: now });
  return isRejection(record) ? record : undefined;
}
