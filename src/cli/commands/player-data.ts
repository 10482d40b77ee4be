import type { Command } from "commander";
import { LIMITS } from "../../contract/limits.ts";
import { slices } from "../../files/formats/table.ts";
import { addCommand, addOperation } from "../command.ts";
import { OUTPUT } from "../export.ts";
import { PAGE, toggle } from "../fields.ts";
import { followJob } from "../follow-job.ts";
import { type FileValues, openFile } from "../importing/open-file.ts";
import { OWNER_ONLY, writeOutput } from "../terminal/output.ts";
import { FILE } from "./transfers.ts";

export function addPlayerDataCommands(players: Command): void {
  addOperation(players, {
    usage: "seasons <player>",
    summary: "List the seasons that know a player, with their rank or ban in each",
    operation: "listPlayerSeasons",
    query: PAGE,
  });
  addCommand<{ player: string; output?: string }>(players, {
    usage: "export <player>",
    summary: "Write everything stored about a player, as JSON Lines",
    examples: ["players export ana -o ana.jsonl"],
    fields: { output: OUTPUT.output },
    run: ({ client, values: { player, output } }) =>
      writeOutput(client.bytes("exportPlayer", { params: { player } }), output, OWNER_ONLY),
  });
  addCommand<FileValues & { yes?: boolean }>(players, {
    usage: "erase-many <file>",
    summary: "Erase the players in a file, one id on each line, from everything stored",
    examples: ["players erase-many leavers.txt --yes"],
    fields: { yes: toggle("confirm, since it cannot be undone"), encoding: FILE.encoding },
    async run(run) {
      const { readIdList } = await import("../../files/id-list.ts");
      const playerIds = await readIdList(await openFile(run.values));
      if (!run.values.yes)
        throw new Error(`erasing ${playerIds.length} players cannot be undone; add --yes to go ahead`);
      for (const player_ids of slices(playerIds, LIMITS.playersPerErasure))
        await followJob(await run.client.call("erasePlayers", { body: { player_ids } }), run);
    },
  });
}
