import { expect, test } from "vitest";
import { nextTurn } from "../pacer.ts";
import { BoardSweep } from "./board-sweep.ts";
import { COMMIT_WEIGHT, RECORDS_PER_TURN } from "./committer.ts";

const WRITES_PER_TURN = RECORDS_PER_TURN / (COMMIT_WEIGHT + 1);

function sweeping() {
  const delivered = [];
  let [turn, requests, expected] = [0, 0, 0];
  const sweep = new BoardSweep({ admit: () => nextTurn().then(() => void turn++) });
  const add = (boards) => {
    const request = requests++;
    expected += boards.length;
    const deliver = (write) => delivered.push({ request, write, board: boards[write], turn });
    sweep.add({ writes: boards.length, events: boards.length, boardId: (write) => boards[write], deliver });
  };
  const drained = async () => {
    while (delivered.length < expected) await nextTurn();
    await nextTurn();
    return delivered;
  };
  return { add, drained };
}

/** Different boards, in no order, with ids on both sides of 2^32. */
const someBoards = (count, step) => Array.from({ length: count }, (_, i) => 2 ** 32 - 5000 + ((i * step) % 10_007));

test("the writes that wait for one board come in one turn, and no turn is much more than full", async () => {
  const { add, drained } = sweeping();
  for (let request = 1; request <= 20; request++) add(someBoards(1000, 37 * request));
  const [turnOf, sizes] = [new Map(), new Map()];
  for (const { board, turn } of await drained()) {
    expect(turnOf.get(board) ?? turn).toBe(turn);
    turnOf.set(board, turn);
    sizes.set(turn, (sizes.get(turn) ?? 0) + 1);
  }
  expect(Math.max(...sizes.values())).toBeLessThan(WRITES_PER_TURN * 1.05);
  expect(sizes.size).toBeLessThan((2 * 20_000) / WRITES_PER_TURN);
});

test("requests that join in mid-lap, or wait for a place, have each write delivered once and in each board's order", async () => {
  const { add, drained } = sweeping();
  for (let request = 1; request <= 200; request++) {
    add([...someBoards(40 + ((request * 61) % 900), request), undefined, undefined]);
    if (request > 100 && request % 7 === 0) await nextTurn();
  }
  const delivered = await drained();
  expect(new Set(delivered.map(({ request, write }) => `${request} ${write}`)).size).toBe(delivered.length);
  const lastOf = new Map();
  const overtaken = delivered.filter(({ board, request }) => {
    const last = lastOf.get(board) ?? -1;
    lastOf.set(board, request);
    return board !== undefined && last > request;
  });
  expect(overtaken).toEqual([]);
});

test("a request for boards that do not exist yet is let in a turn at a time", async () => {
  const { add, drained } = sweeping();
  add(Array(5 * WRITES_PER_TURN).fill(undefined));
  expect((await drained()).at(-1).turn).toBe(5);
});
