/** The command line's writers, in a chunk of their own. */
import { type BoardShape, shapeOfBoard } from "../../src/files/columns.ts";
import { readPresentation } from "../state/score-display.ts";
import { api } from "../state/session.ts";

export { writeFile } from "../../src/files/formats/write-file.ts";
export {
  CLAIMS_LAYOUT,
  DIFFERENCES_LAYOUT,
  rewardsLayout,
  standingsLayout,
  teamsLayout,
} from "../../src/files/formats/write-table.ts";

/** A past season keeps the columns and segments that it ran under. */
export async function shapeOf(target: string): Promise<BoardShape> {
  return shapeOfBoard(await readPresentation(api(), target));
}
