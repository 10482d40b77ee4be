import { cohortOf } from "../../rules/leagues/seats.ts";
import type { Outcome, Placing } from "../../rules/scores/commands.ts";
import { SEASON_REPLACED } from "../write/work.ts";
import { inheritBans } from "./decide-bans.ts";
import { mergedAway } from "./decide-merge.ts";
import type { Decision, Draft } from "./draft.ts";
import type { LedgerReads } from "./ledger-reads.ts";
import type { Seater } from "./seater.ts";

/** It has no id, since a repeat changes nothing, and no time, so that it makes no result look old. */
const PLACEMENT: Decision = {
  kind: "placement",
  status: "unchanged",
  id: "",
  fingerprint: 0,
  writer: "league",
  time: 0,
  score: undefined,
  extras: undefined,
  extrasJson: undefined,
  adjustment: undefined,
};

/** Records what differs from how the players stand. It gives an outcome only if the season is gone, or a player has just been merged. */
export function decidePlacements(draft: Draft, reads: LedgerReads, placings: readonly Placing[]): Outcome[] {
  if (draft.season.entry.life.discarded) return [SEASON_REPLACED];
  const { rules } = draft.season;
  const seater = draft.seater as Seater;
  const handles = draft.handlesOf(placings.map(({ playerId }) => playerId));
  for (const [i, { playerId, division, previous, asOf }] of placings.entries()) {
    if (asOf !== undefined && draft.context.players.isErased(playerId, asOf)) continue;
    const player = draft.player(playerId, handles[i]);
    const merged = mergedAway(draft, player, reads);
    if (merged) return [merged];
    const before = player.standing;
    let after = seater.seat(division === undefined ? before : seater.place(before, division, previous));
    if (after === before) continue;
    if (player.number < 0) inheritBans(draft, player, reads);
    if (player.standing !== before) after = { ...player.standing, memberships: after.memberships };
    const isSeated = cohortOf(rules, after) !== cohortOf(rules, before);
    draft.add(player, isSeated ? { ...PLACEMENT, status: "applied" } : PLACEMENT, after);
  }
  return [];
}
