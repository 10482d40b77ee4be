import type { Command } from "commander";
import { addCommand, addOperation, show } from "../command.ts";
import { SEGMENT, text, toggle } from "../fields.ts";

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
      const params = { player: values.player };
      // The API replaces a profile whole, and a new name must not make a private player public.
      const before = await client.call("getProfile", { params }).catch((error) => {
        if (error.code !== "not_found") throw error;
      });
      const body = {
        display_name: (values.display_name ?? before?.display_name) || undefined,
        avatar_url: (values.avatar_url ?? before?.avatar_url) || undefined,
        private: values.private ?? (!values.public && before?.private),
      };
      show(run, await client.call("putProfile", { params, body }));
    },
  });
  addOperation(players, {
    usage: "ranks <player> <boards...>",
    summary: "Show a player's rank on several boards",
    operation: "playerRanks",
    query: { segment: SEGMENT },
    body: { boards: text("board", "boards or seasons") },
    columns: ["season_id", "rank", "total_players", "score", "percentile", "tier", "detail"],
  });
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
