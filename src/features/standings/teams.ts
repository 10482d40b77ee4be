/** A version's teams as JSON Lines. A revision's `teams_sha256` is the hash of these bytes. */
import { fetching, type Held } from "../../engine/index.ts";
import { json } from "../../index/json/json-writer.ts";
import { writeTeam } from "../../index/json/team-json.ts";
import { pagesOf } from "./standings.ts";

export async function* teamLines(hold: Held): AsyncGenerator<Buffer> {
  for await (const page of pagesOf(hold, hold.teams)) {
    yield fetching(() => {
      const teams = hold.teams();
      json.clear();
      for (const team of page) writeTeam(json.raw("{"), teams, team).raw("}\n");
      return json.toBytes();
    });
  }
}
