/** The command line's writers, in a chunk of their own. */
import { type BoardShape, shapeOfBoard } from "../../src/files/columns.ts";
import { boardOf } from "../format/season-id.ts";
import { api } from "../state/session.ts";

export { writeFile } from "../../src/files/formats/write-file.ts";
export {
  CLAIMS_LAYOUT,
  DIFFERENCES_LAYOUT,
  rewardsLayout,
  standingsLayout,
  teamsLayout,
} from "../../src/files/formats/write-table.ts";

export async function shapeOf(season: string): Promise<BoardShape> {
  return shapeOfBoard(await api().call("showBoard", { params: { board: boardOf(season) } }));
}
