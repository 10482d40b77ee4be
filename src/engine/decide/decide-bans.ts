/** Puts adjustments into a draft, and carries bans between a season and the catalog: see sanctions.ts. */

import { isRejection, type Rejection, reject } from "../../rules/refusal.ts";
import type { Adjustment } from "../../rules/scores/commands.ts";
import { looksTheSame } from "../../rules/scores/fold.ts";
import type { LedgerRecord } from "../../rules/scores/record.ts";
import {
  type HistoryItem,
  isAboutBans,
  isBanned,
  keyOf,
  mayBeAboutBans,
  rootOf,
  standingAdjustments,
  targetKeyOf,
} from "../../rules/scores/refold.ts";
import type { Score } from "../../rules/scores/score.ts";
import type { Standing } from "../../rules/scores/standing.ts";
import { adjustmentFingerprint } from "../ledger/ledger-index.ts";
import { EVERY_BOARD, reaches, SANCTION, type Sanction, takesBans } from "../wide-bans.ts";
import { type Case, UNDECIDED } from "../write/work.ts";
import type { Decision, Draft, DraftPlayer } from "./draft.ts";

/** Writes wait while these are copied, so a commit takes only so many. */
const COPIES_A_COMMIT = 2000;

interface Ruling {
  readonly adjustment: Adjustment;
  readonly author: string;
  readonly time: number;
  readonly score?: Score;
  readonly shadow?: boolean;
}

export function recordAdjustment(
  draft: Draft,
  player: DraftPlayer,
  inquiry: Case,
  ruling: Ruling,
): LedgerRecord | Rejection {
  const { adjustment, author: writer, time, score } = ruling;
  const { rules, seed } = draft.season;
  const id = adjustment.adjustmentId;
  const fingerprint = adjustmentFingerprint(id, seed);
  const decision: Decision = {
    kind: "adjustment",
    status: "shadow",
    id,
    fingerprint,
    writer,
    time,
    score,
    extras: undefined,
    adjustment,
  };
  const before = player.standing;
  if (ruling.shadow) return draft.add(player, decision, before);

  const after = standingAfter(draft, player, inquiry, { ...decision, status: "applied" }, adjustment);
  if (!after) return UNDECIDED;
  if (after === "overflow") return reject("score_out_of_range", "the player's total would pass ±(2^53 − 1)");
  const superseded = adjustment.kind === "set" && time < before.setAt;
  const status = superseded ? "stale" : looksTheSame(rules, before, after) ? "unchanged" : "applied";
  return draft.add(player, { ...decision, status }, after);
}

/** Banning and unbanning leave the score alone, so they need none of the player's events. */
function standingAfter(
  draft: Draft,
  player: DraftPlayer,
  { dossier }: Case,
  item: HistoryItem,
  adjustment: Adjustment,
): Standing | "overflow" | undefined {
  if (mayBeAboutBans(adjustment)) {
    const earlier = draft.adjustmentsOf(player, dossier);
    if (!earlier) return undefined;
    const root = rootOf(adjustment, earlier);
    if (!root || isAboutBans(root))
      return { ...player.standing, banned: isBanned(standingAdjustments([...earlier, item])) };
  }
  return draft.pastOf(player, dossier)?.standingAfter(item, player.standing);
}

/** If the record just added reaches past its season, the catalog gets it in the same transaction. */
export function fileSanction(draft: Draft, player: DraftPlayer, inquiry: Case, record: LedgerRecord): void {
  if (!mayBeAboutBans(record.adjustment as Adjustment)) return;
  const { entry } = draft.season;
  const root = rootOf(
    record.adjustment as Adjustment,
    draft.adjustmentsOf(player, inquiry.dossier)?.slice(0, -1) ?? [],
  );
  const scope = root?.kind === "ban" || root?.kind === "unban" ? (root.scope ?? "board") : "season";
  if (scope === "season") return;
  const made = record.adjustment as Adjustment;
  const adjustment = made.kind === "revert" ? { ...made, targetFrom: made.targetFrom ?? entry.seasonId } : made;
  const sanction: Sanction = {
    playerId: player.id,
    boardId: scope === "all" ? EVERY_BOARD : entry.boardId,
    origin: entry.stream,
    author: record.writer,
    adjustment: { ...adjustment, inheritedFrom: entry.seasonId },
    untilApproved: true,
  };
  draft.documents.push({
    kind: SANCTION,
    key: `${draft.partition.stream}/${player.last}`,
    body: JSON.stringify(sanction),
  });
  draft.documents.push(draft.context.lastBans.change(`${sanction.boardId}`, true));
}

/** Gives a player who is new to the season the bans that it has passed over so far. */
export function inheritSanctions(draft: Draft, player: DraftPlayer, inquiry: Case): void {
  const { boardId, life } = draft.season.entry;
  for (const sanction of draft.context.sanctions.ofPlayer(player.id)) {
    const inScope = sanction.boardId === boardId || sanction.boardId === EVERY_BOARD;
    if (inScope && sanction.revision <= draft.sanctions && reaches(sanction, life))
      copy(draft, player, inquiry, sanction);
  }
}

/** Copies the bans that are new to the season, for the players it knows. It comes first in a draft. */
export function copySanctions(draft: Draft, inquiry: Case): void {
  const { sanctions } = draft.context;
  const { boardId, life, stream } = draft.season.entry;
  const latest = sanctions.latest(boardId);
  if (latest <= draft.sanctions || !takesBans(life)) return;
  const pending = (draft.partition.index.playerCount > 0 ? sanctions.after(boardId, draft.sanctions) : []).filter(
    (sanction) => sanction.origin !== stream && reaches(sanction, life),
  );
  const handles = draft.handlesOf(pending.map((sanction) => sanction.playerId));
  let copies = 0;
  for (const [i, sanction] of pending.entries()) {
    if (handles[i] === 0) continue;
    // Documents of one transaction may share a revision, and the cursor cannot stop between those.
    if (copies++ >= COPIES_A_COMMIT && sanction.revision > draft.sanctions) return;
    copy(draft, draft.player(sanction.playerId, handles[i]), inquiry, sanction);
    draft.sanctions = sanction.revision;
  }
  draft.sanctions = latest;
}

function copy(draft: Draft, player: DraftPlayer, inquiry: Case, { adjustment: filed, author }: Sanction): void {
  const comesHome = filed.kind === "revert" && filed.targetFrom === draft.season.seasonId;
  // A deleted board's season of the same name may be the one that made the target.
  const isInherited = (item: LedgerRecord): boolean => comesHome && keyOf(item) === targetKeyOf(filed);
  const isOwn = comesHome && !draft.adjustmentsOf(player, inquiry.dossier)?.some(isInherited);
  const adjustment = isOwn ? { ...filed, targetFrom: undefined } : filed;
  const record = recordAdjustment(draft, player, inquiry, { adjustment, author, time: draft.now });
  if (isRejection(record) && record !== UNDECIDED) throw new Error(`a ban could not be copied: ${record.detail}`);
}
