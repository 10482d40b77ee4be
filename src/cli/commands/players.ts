import type { Command } from "commander";
import { addCommand, addOperation, show } from "../command.ts";
import { PAGE, SEGMENT, text, toggle } from "../fields.ts";
import { addMergeCommand } from "./merge.ts";
import { addPlayerDataCommands } from "./player-data.ts";
import { FILE } from "./transfers.ts";

interface ProfileValues {
  readonly player: string;
  readonly display_name?: string;
  readonly avatar_url?: string;
  readonly private?: boolean;
  readonly public?: boolean;
}

export function addPlayerCommands(program: Command): void {
  const players = program.command("players").description("Profiles, ranks across boards, and erasure");
  addOperation(players, { usage: "show <player>", summary: "Show a profile", operation: "getProfile" });
  addOperation(players, {
    usage: "find <name>",
    summary: "Find players by the start of their name",
    examples: ["players find ana"],
    operation: "findPlayers",
    query: { name: text("name", "the start of a display name, in any case"), ...PAGE },
  });
  addOperation(players, {
    usage: "search <season> <name>",
    summary: "Find a board's players by the start of their name, with their ranks",
    examples: ["players search arena ana"],
    operation: "searchSeason",
    query: { name: text("name", "the start of a display name, in any case"), segment: SEGMENT, limit: PAGE.limit },
  });
  addCommand<ProfileValues>(players, {
    usage: "set <player>",
    summary: "Change parts of a profile and keep the rest",
    examples: ['players set ana --display-name "Ana" --private'],
    fields: {
      display_name: text("name", 'the name on entries; "" removes it'),
      avatar_url: text("url", 'the picture on entries; "" removes it'),
      private: toggle("hide who the player is from the public and from other players"),
      public: toggle("stop hiding them"),
    },
    async run(run) {
      const { values, client } = run;
      if (values.private && values.public) throw new Error("give only one of --private and --public");
      await client.putProfiles([
        {
          player_id: values.player,
          display_name: values.display_name === "" ? null : values.display_name,
          avatar_url: values.avatar_url === "" ? null : values.avatar_url,
          private: values.public ? false : values.private,
        },
      ]);
      show(run, await client.call("getProfile", { params: { player: values.player } }));
    },
  });
  addCommand<{ file: string; encoding?: string; sheet?: string }>(players, {
    usage: "import <file>",
    summary: "Change many profiles from a file with player_id and any of display_name, avatar_url and private",
    examples: ["players import names.csv"],
    fields: FILE,
    run: async (run) => (await import("../importing/profiles.ts")).importProfiles(run),
  });
  addOperation(players, {
    usage: "ranks <player> <boards...>",
    summary: "Show a player's rank on several boards",
    operation: "playerRanks",
    query: { segment: SEGMENT },
    body: { boards: text("board", "boards or seasons") },
    columns: ["season_id", "rank", "total_players", "score", "percentile", "tier", "detail"],
  });
  addMergeCommand(players);
  addPlayerDataCommands(players);
  addCommand<{ player: string; yes?: boolean }>(players, {
    usage: "erase <player>",
    summary: "Erase a player from everything stored",
    fields: { yes: toggle("confirm, since it cannot be undone") },
    async run(run) {
      if (!run.values.yes) throw new Error("erasing a player cannot be undone; add --yes to go ahead");
      show(run, await run.client.call("erasePlayer", { params: { player: run.values.player } }));
    },
  });
}
