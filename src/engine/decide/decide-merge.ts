/** Moves one id's history to another within a draft, and turns away what comes for the old id afterwards. */
import { seatHolder, withSeatOf } from "../../rules/leagues/seats.ts";
import { type Rejection, reject } from "../../rules/refusal.ts";
import type { Adjustment, Outcome } from "../../rules/scores/commands.ts";
import { copiesOf, hasLeft, leftStanding } from "../../rules/scores/merging.ts";
import type { LedgerRecord } from "../../rules/scores/record.ts";
import { isFrozen } from "../../rules/seasons/lifecycle.ts";
import { readHistories } from "../ledger/history.ts";
import { PLAYER_ERASED, UNDECIDED } from "../write/work.ts";
import { decisionOf, inheritBans, TOTAL_OVERFLOW } from "./decide-bans.ts";
import { expireBefore } from "./decide-expiry.ts";
import type { Draft, DraftPlayer } from "./draft.ts";
import type { LedgerReads } from "./ledger-reads.ts";

type MergeStep = Adjustment & { readonly kind: "merge" };

/** The writer sends the command again for the new id, so no caller is answered with it. */
const PLAYER_MERGED = reject("player_merged", "the player was merged into another");
const FROZEN = reject("wrong_season", "the season is frozen, and keeps its standings");
const NOT_HERE_YET = reject("unavailable", "the season's writer has yet to see the player");

/**
 * Why a command cannot be recorded for this id, if it cannot. An id with a history here takes commands until that
 * history leaves, which in a frozen season is never. So the season's own ledger settles the race with a merge.
 */
export function mergedAway(draft: Draft, player: DraftPlayer, reads: LedgerReads): Rejection | undefined {
  if (player.number >= 0) return hasLeft(player.standing) ? PLAYER_MERGED : undefined;
  const { merges } = draft.context;
  if (!merges.mayBeMerged(player.id)) return undefined;
  const link = reads.once(`link ${merges.revision} ${player.id}`, () => merges.read(player.id));
  if (!link) return UNDECIDED;
  return link.merge && PLAYER_MERGED;
}

/**
 * If both ids are in one partition, a step for the new id does everything in one commit. Otherwise a step for the old id
 * ends its history, and a step for the new one, whose `source` says where that is, takes it in.
 */
export function decideMerge(draft: Draft, reads: LedgerReads, step: MergeStep, author: string): Outcome {
  const { context, season, partition, now } = draft;
  const { from, into, source } = step;
  if (context.players.isErased(from, 0) || context.players.isErased(into, 0)) return PLAYER_ERASED;
  const record = (player: DraftPlayer, adjustment: MergeStep, after = leftStanding()): LedgerRecord =>
    draft.add(player, decisionOf(draft, { adjustment, author, time: now }, "applied"), after);
  const old = source ? undefined : draft.player(from);
  if (old && isFrozen(season.entry.life)) return FROZEN;
  if (old && old.number < 0) return NOT_HERE_YET;
  if (old && step.playerId === from) return draft.receipt(record(old, step));

  const { stream } = source ? season.partitions[source.partition] : partition;
  const last = source?.last ?? (old as DraftPlayer).lastStored;
  const stored = reads.once(`history ${stream} ${last}`, async () => {
    const [newestFirst] = await readHistories(context.ledger, stream, [{ last }]);
    return newestFirst.map((item) => item.record).reverse();
  });
  const player = draft.player(into);
  if (player.number < 0) inheritBans(draft, player, reads);
  const past = draft.pastOf(player, reads);
  if (!stored || !past) return UNDECIDED;

  const drafted = old ? draft.records.filter((item) => item.player === old.number) : [];
  const copies = copiesOf(stored.concat(drafted), from, into);
  const folded = past.standingWith(copies);
  if (folded === "overflow") return TOTAL_OVERFLOW;
  const { rules } = season;
  const after =
    rules.league && old ? withSeatOf(rules, folded, seatHolder(rules, player.standing, old.standing)) : folded;
  if (old) record(old, { ...step, playerId: from, adjustmentId: `${step.adjustmentId}:left` });
  for (const copy of copies) draft.add(player, copy, player.standing);
  record(player, step, after);
  return expireBefore(draft, player, reads) ?? draft.receipt(draft.records[draft.records.length - 1]);
}
