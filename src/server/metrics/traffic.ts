/** The serving threads' tallies as the status shows them. */
import type { Traffic } from "../../contract/api/status.ts";
import type { OperationName } from "../../contract/routes.ts";
import { timeText } from "../../rules/time.ts";
import { CODES, OPERATION_NAMES, OUTCOMES, Tally } from "./tally.ts";

const WRITES: readonly OperationName[] = ["applyScores", "applyScoresToBoards"];

export function trafficOf(buffers: readonly SharedArrayBuffer[]): Traffic {
  const tallies = buffers.map((buffer) => new Tally(buffer));
  const now = Date.now();
  const answers = (operations: readonly string[]): Record<string, number> =>
    totals(
      CODES,
      tallies.flatMap((tally) => operations.map((name) => tally.operation(name).answers)),
    );
  const [{ at, detail }] = tallies.map((tally) => tally.lastFailure).sort((a, b) => b.at - a.at);
  return {
    measured_at: timeText(now),
    events: totals(
      OUTCOMES,
      tallies.map((tally) => tally.events()),
    ),
    writes: answers(WRITES),
    requests: answers(OPERATION_NAMES),
    oldest_write_seconds: (now - Math.min(now, ...tallies.map((tally) => tally.oldestWriteAt || now))) / 1000,
    last_failure: at === 0 ? undefined : { at: timeText(at), detail },
  };
}

function totals(names: readonly string[], rows: readonly Float64Array[]): Record<string, number> {
  return Object.fromEntries(names.map((name, i) => [name, rows.reduce((sum, row) => sum + row[i], 0)]));
}
