import type { Command } from "commander";
import type { Output } from "../../contract/operations.ts";
import { addOperation, show } from "../command.ts";
import { newId, required, text, toggle } from "../fields.ts";

type Place = Output<"mergePlayer">["seasons"][number]["after"];

export function addMergeCommand(players: Command): void {
  addOperation(players, {
    usage: "merge <player> <into>",
    summary: "Merge a player's id into another, which cannot be undone",
    examples: ['players merge guest-17 ana --reason "linked their account" --dry-run'],
    operation: "mergePlayer",
    body: {
      into: text("player", "the id that stays"),
      merge_id: newId("give the same one again after a timeout"),
      reason: required(text("text", "why; kept in the ledger")),
      dry_run: toggle("show the standings before and after, and change nothing"),
    },
    async finish(answer, run) {
      const shown = (place: Place): string => (place ? `#${place.rank} ${place.score}` : "unranked");
      const seasons = answer.seasons.map(({ season_id, before, after }) => ({
        season_id,
        player_before: shown(before.player),
        into_before: shown(before.into),
        after: shown(after),
      }));
      show(run, run.isJson ? answer : { ...answer, seasons });
    },
  });
}
