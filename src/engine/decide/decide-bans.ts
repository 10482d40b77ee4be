/** Puts adjustments into a draft, and carries bans between a season and the catalog: see wide-bans.ts. */

import { isRejection, type Rejection, reject } from "../../rules/refusal.ts";
import type { Adjustment } from "../../rules/scores/commands.ts";
import { looksTheSame } from "../../rules/scores/fold.ts";
import { hasLeft } from "../../rules/scores/merging.ts";
import type { LedgerRecord } from "../../rules/scores/record.ts";
import {
  type HistoryItem,
  isAboutBans,
  isBanned,
  keyOf,
  mayBeAboutBans,
  refoldWindow,
  rootOf,
  standingAdjustments,
  targetKeyOf,
} from "../../rules/scores/refold.ts";
import type { Score } from "../../rules/scores/score.ts";
import type { Standing } from "../../rules/scores/standing.ts";
import { isFrozen } from "../../rules/seasons/lifecycle.ts";
import { adjustmentFingerprint } from "../ledger/ledger-index.ts";
import { banFor, EVERY_BOARD, reaches, takesBans, WIDE_BAN, type WideBan } from "../wide-bans.ts";
import { UNDECIDED } from "../write/work.ts";
import type { Decision, Draft, DraftPlayer } from "./draft.ts";
import type { LedgerReads } from "./ledger-reads.ts";

/** Writes wait while these are copied, so a commit takes only so many. */
const COPIES_PER_COMMIT = 2000;

export const TOTAL_OVERFLOW: Rejection = reject("score_out_of_range", "the player's total would pass ±(2^53 − 1)");

interface Ruling {
  readonly adjustment: Adjustment;
  readonly author: string;
  readonly time: number;
  readonly score?: Score;
  readonly shadow?: boolean;
}

export function decisionOf(draft: Draft, ruling: Ruling, status: Decision["status"]): Decision {
  const { adjustment, author: writer, time, score } = ruling;
  const id = adjustment.adjustmentId;
  const fingerprint = adjustmentFingerprint(id, draft.season.seed);
  return { kind: "adjustment", status, id, fingerprint, writer, time, score, extras: undefined, adjustment };
}

export function recordAdjustment(
  draft: Draft,
  player: DraftPlayer,
  reads: LedgerReads,
  ruling: Ruling,
): LedgerRecord | Rejection {
  const { adjustment, time } = ruling;
  const { rules } = draft.season;
  const decision = decisionOf(draft, ruling, "shadow");
  const before = player.standing;
  if (ruling.shadow) return draft.add(player, decision, before);

  const after = standingAfter(draft, player, reads, { ...decision, status: "applied" }, adjustment);
  if (!after) return UNDECIDED;
  if (after === "overflow") return TOTAL_OVERFLOW;
  const superseded = adjustment.kind === "set" && time < before.setAt;
  const status = superseded ? "stale" : looksTheSame(rules, before, after) ? "unchanged" : "applied";
  return draft.add(player, { ...decision, status }, after);
}

/** Banning and unbanning leave the score alone, so they need none of the player's events. An expiry needs the recent ones. */
function standingAfter(
  draft: Draft,
  player: DraftPlayer,
  reads: LedgerReads,
  item: HistoryItem,
  adjustment: Adjustment,
): Standing | "overflow" | undefined {
  if (mayBeAboutBans(adjustment)) {
    const earlier = draft.adjustmentsOf(player, reads);
    if (!earlier) return undefined;
    const root = rootOf(adjustment, earlier);
    if (!root || isAboutBans(root))
      return { ...player.standing, banned: isBanned(standingAdjustments([...earlier, item])) };
  }
  if (adjustment.kind === "expire") {
    const recent = draft.recentOf(player, reads, adjustment.upTo);
    const after = recent && refoldWindow(draft.season.rules, player.standing, [...recent, item], adjustment.upTo);
    if (after !== "needs history") return after;
  }
  return draft.pastOf(player, reads)?.standingAfter(item, player.standing);
}

/** If the record just added reaches past its season, the catalog gets it in the same transaction. */
export function fileWideBan(draft: Draft, player: DraftPlayer, reads: LedgerReads, record: LedgerRecord): void {
  if (!mayBeAboutBans(record.adjustment as Adjustment)) return;
  const { entry } = draft.season;
  const root = rootOf(record.adjustment as Adjustment, draft.adjustmentsOf(player, reads)?.slice(0, -1) ?? []);
  const scope = root?.kind === "ban" || root?.kind === "unban" ? (root.scope ?? "board") : "season";
  // Only in a frozen season can a player stand under several ids.
  if (scope === "season" && !(root && isAboutBans(root) && isFrozen(entry.life))) return;
  const otherIds = otherIdsOf(draft, player, reads);
  if (!otherIds || (scope === "season" && otherIds.length === 0)) return;
  const made = record.adjustment as Adjustment;
  const adjustment = made.kind === "revert" ? { ...made, targetFrom: made.targetFrom ?? entry.seasonId } : made;
  const wideBan: WideBan = {
    playerId: player.id,
    boardId: scope === "all" ? EVERY_BOARD : entry.boardId,
    origin: entry.stream,
    author: record.writer,
    adjustment: { ...adjustment, inheritedFrom: entry.seasonId },
    untilApproved: true,
    onlyOrigin: scope === "season" || undefined,
  };
  const key = `${draft.partition.stream}/${player.last}`;
  draft.documents.push({ kind: WIDE_BAN, key, body: JSON.stringify(wideBan) });
  for (const playerId of otherIds)
    draft.documents.push(banFor(draft.context.players, { ...wideBan, key }, playerId, []));
  draft.documents.push(draft.context.lastBans.change(`${wideBan.boardId}`, true));
}

/** The ids that merges have linked to a player's. Undefined while they are being read. */
function otherIdsOf({ context: { merges } }: Draft, { id }: DraftPlayer, reads: LedgerReads): string[] | undefined {
  if (!merges.mayBeLinked(id)) return [];
  return reads.once(`ids ${merges.revision} ${id}`, () => merges.idsOf(id))?.filter((other) => other !== id);
}

/** Gives a player who is new to the season the bans that it has passed over so far. */
export function inheritBans(draft: Draft, player: DraftPlayer, reads: LedgerReads): void {
  const { entry } = draft.season;
  for (const wideBan of draft.context.wideBans.ofPlayer(player.id)) {
    const inScope = wideBan.boardId === entry.boardId || wideBan.boardId === EVERY_BOARD;
    if (inScope && wideBan.revision <= draft.wideBans && reaches(wideBan, entry)) copy(draft, player, reads, wideBan);
  }
}

/** Copies the bans that are new to the season, for the players it knows. It comes first in a draft. */
export function copyBans(draft: Draft, reads: LedgerReads): void {
  const { wideBans } = draft.context;
  const { boardId, life, stream } = draft.season.entry;
  const latest = wideBans.latest(boardId);
  if (latest <= draft.wideBans || !takesBans(life)) return;
  const pending = (draft.partition.index.playerCount > 0 ? wideBans.after(boardId, draft.wideBans) : []).filter(
    (wideBan) =>
      (wideBan.origin !== stream || wideBan.adjustment.copiedThrough) && reaches(wideBan, draft.season.entry),
  );
  const handles = draft.handlesOf(pending.map((wideBan) => wideBan.playerId));
  let copies = 0;
  for (const [i, wideBan] of pending.entries()) {
    if (handles[i] === 0) continue;
    // Documents of one transaction may share a revision, and the cursor cannot stop between those.
    if (copies++ >= COPIES_PER_COMMIT && wideBan.revision > draft.wideBans) return;
    copy(draft, draft.player(wideBan.playerId, handles[i]), reads, wideBan);
    draft.wideBans = wideBan.revision;
  }
  draft.wideBans = latest;
}

function copy(draft: Draft, player: DraftPlayer, reads: LedgerReads, wideBan: WideBan): void {
  if (hasLeft(player.standing)) return;
  const { author, origin } = wideBan;
  // In the season that it was made in, a ban has one key under all of a player's ids.
  const isHome = origin === draft.season.entry.stream && wideBan.adjustment.copiedThrough;
  const filed = isHome ? { ...wideBan.adjustment, inheritedFrom: undefined } : wideBan.adjustment;
  const comesHome = filed.kind === "revert" && filed.targetFrom === draft.season.seasonId;
  // A deleted board's season of the same name may be the one that made the target.
  const isInherited = (item: LedgerRecord): boolean => comesHome && keyOf(item) === targetKeyOf(filed);
  const isOwn = comesHome && !draft.adjustmentsOf(player, reads)?.some(isInherited);
  const adjustment = isOwn ? { ...filed, targetFrom: undefined } : filed;
  const record = recordAdjustment(draft, player, reads, { adjustment, author, time: draft.now });
  if (isRejection(record) && record !== UNDECIDED) throw new Error(`a ban could not be copied: ${record.detail}`);
}
