/** A merge should cost what its player has, however many other seasons there are. */
import { secondsFor } from "../load/clock.ts";
import { untilIdle } from "../load/compare.ts";
import { atMost, timesBetter } from "../report/row.ts";
import { exact } from "../report/wording.ts";
import { ManyBoards } from "../sides/many-boards.ts";
import type { Context, Findings } from "./scenario.ts";

const MERGES = 21;
const SEASONS_PLAYED = 10;
const MOST_SEASONS_PLAYED = 1000;
const EVENTS_PER_SEASON = 5;

export async function* merge({ options, sandbox }: Context): Findings {
  const tenth = Math.max(SEASONS_PLAYED, Math.round(options.boards / 10));
  const few = await medianMs(await ManyBoards.start(sandbox, { ...options, boards: tenth }), "few", SEASONS_PLAYED);
  const manyBoards = await ManyBoards.start(sandbox, options);
  const value = await medianMs(manyBoards, "many", SEASONS_PLAYED);
  const name = `merging a guest of ${SEASONS_PLAYED} seasons, among ${exact(options.boards)}`;
  yield { name, unit: "ms", value, target: atMost(1000) };
  const against = { name: "a tenth of the seasons", isPeer: false, value: few };
  yield { name: `${name}, against a tenth`, unit: "ms", value, against, target: timesBetter(1 / 2) };
  const played = Math.min(options.boards, MOST_SEASONS_PLAYED);
  const everywhere = await medianMs(manyBoards, "busy", played, 3);
  yield { name: `merging a guest who played ${exact(played)} open seasons`, unit: "ms", value: everywhere };
}

/** Both ids have played each season. */
async function medianMs({ server }: ManyBoards, prefix: string, seasons: number, merges = MERGES): Promise<number> {
  const { client } = server;
  const boards = Array.from({ length: seasons }, (_, i) => `level-${i}`);
  const guests = Array.from({ length: merges }, (_, i) => `${prefix}-guest-${i}`);
  for (const player_id of guests.flatMap((guest) => [guest, `${guest}-account`]))
    for (let score = 1; score <= EVENTS_PER_SEASON; score++)
      await Promise.all(boards.map((board) => client.submitToBoards([board], { player_id, score })));
  await untilIdle([server.pid]);
  const times: number[] = [];
  for (const guest of guests) {
    const seconds = await secondsFor(async () => {
      const moved = (await client.mergePlayer(guest, { into: `${guest}-account`, reason: "linked" })).seasons;
      if (moved.filter(({ after }) => after).length !== seasons) throw new Error(`wrong answer: ${guest} lost seasons`);
    });
    times.push(seconds * 1000);
  }
  return times.sort((a, b) => a - b)[merges >> 1];
}
