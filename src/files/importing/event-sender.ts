import type { Result as Outcome, SentEvent } from "../../client/index.ts";
import type { BoardShape } from "../columns.ts";
import { counted } from "../counted.ts";
import { EventMaker } from "../formats/records.ts";
import type { ResultRow } from "../results.ts";
import { asEarlier } from "./earlier-imports.ts";
import { findRecorded, sendEvents, type Target } from "./season-calls.ts";
import { BATCHES_IN_FLIGHT, type Sender } from "./sender.ts";

export interface EventPlan {
  readonly label: string;
  /** Becomes the match id of rows that have none, so that a later import can tell this file from another. */
  readonly source?: string;
  /** Whether the season may hold the rows in their `earlier` form. */
  readonly checksEarlier: boolean;
}

/** How long an import waits for the clock to pass the times that it made up, so that the next file comes after it. */
const LONGEST_WAIT_MS = 2000;

export function eventSender(target: Target, board: BoardShape, { label, source, checksEarlier }: EventPlan): Sender {
  const maker = new EventMaker(board, label, Date.now());
  const earlierMaker = new EventMaker(board, label, Date.now());
  const isUndated = (results: readonly ResultRow[]): boolean => results.some((result) => result.time === undefined);
  let keptAsEarlier = 0;

  /** A row that is recorded in its earlier form is sent in that form, and so comes back as a duplicate. */
  async function sendEitherForm(results: readonly ResultRow[], events: SentEvent[]): Promise<Outcome[]> {
    const earlier = results.map((result) => earlierMaker.make(asEarlier(result)));
    const seasons = await findRecorded(target, earlier);
    const isKept = (i: number): boolean => results[i].earlier !== undefined && seasons[i] !== undefined;
    keptAsEarlier += results.filter((_, i) => isKept(i)).length;
    const chosen = events.map((event, i) => (isKept(i) ? earlier[i] : event));
    return sendEvents(target, chosen, true);
  }

  return {
    send(results) {
      const events = results.map((result) => maker.make(result));
      if (source) for (const event of events) event.match_id ??= source;
      return checksEarlier ? sendEitherForm(results, events) : sendEvents(target, events, isUndated(results));
    },
    // One batch at a time here: if an earlier batch failed and a later one landed, a rerun would give the earlier rows
    // later times, and they would wrongly be the latest.
    inFlight: (results) => (board.operator === "latest" && isUndated(results) ? 1 : BATCHES_IN_FLIGHT),
    async finish(tell) {
      if (keptAsEarlier > 0) {
        tell(
          `${counted(keptAsEarlier, "row")} had been imported with another reading of the player, score or time, and ` +
            "stay as they were; to rank them as the file is read now, import it into a new board",
        );
      }
      if (maker.hasLostOrder) tell("too many undated rows tie to keep them all in order; add a column of times");
      const aheadMs = maker.madeUpUntil - Date.now();
      if (aheadMs > 0 && aheadMs <= LONGEST_WAIT_MS) await new Promise((resolve) => setTimeout(resolve, aheadMs));
    },
  };
}
