import { expect, test } from "vitest";
import { baselineOf, EventMaker } from "./records.ts";

const row = (playerId: string, score: number, more = {}) => ({ place: 1, playerId, score, ...more });

function events(operator: any, rows: any[], label = "", startedAt = 0) {
  const maker = new EventMaker({ operator }, label, startedAt);
  return rows.map((result) => maker.make(result));
}
const ids = (...args: Parameters<typeof events>) => events(...args).map((event) => event.event_id);

test("derived ids never change, since ledgers hold them", () => {
  const result = row("ana", 900, { time: 1729260004904 });
  expect([
    ...["best", "sum", "latest"].flatMap((operator) => ids(operator, [result])),
    baselineOf(result, 0, "name").adjustment_id,
  ]).toMatchInlineSnapshot(`
    [
      "90950b9ba983b456e5eb0d68",
      "90950b9ba983b456e5eb0d68-1",
      "000000001-90950b9ba983b456e5eb0d68",
      "baseline-9d3c6fe8c3a2ace9bc5e9d90",
    ]
  `);
});

test("identical rows of a sum each count, and count once whatever their order or the time of the run", () => {
  const rows = Array.from({ length: 9000 }, (_, i) => row(`p${i % 3000}`, 5));
  const first = ids("sum", rows);
  expect(new Set(first).size).toBe(9000);
  expect(ids("sum", rows.toReversed(), "", 999).sort()).toEqual(first.toSorted());
  expect(ids("sum", [...rows, rows[0]]).slice(0, -1)).toEqual(first);
  expect(ids("sum", [rows[0]], "day 2")).not.toEqual([first[0]]);
  expect(ids("sum", [{ ...rows[0], matchId: "m" }])).not.toEqual([first[0]]);
});

test.each([
  ["no ids or times", () => ({})],
  ["one date for all", () => ({ time: 0 })],
  ["ids that fall", (i: number) => ({ eventId: `${99 - i}` })],
])("on a latest board, a file with %s keeps its order", (_, more) => {
  const scores = [5, 3, 5, 9, 1, 1, 7, 2, 8, 3, 5, 4];
  const made = events(
    "latest",
    scores.map((score, i) => row("ana", score, more(i))),
  );
  const key = (event: any) => event.completed_at + event.event_id;
  expect(made.toReversed().sort((a, b) => (key(a) < key(b) ? -1 : 1))).toEqual(made);
});

test("times go out as they were read", () => {
  const times = [0, 7, 59_999, 60_000, -1, -60_001, 1729260004904, 1729260000050];
  const made = events(
    "best",
    times.map((time) => row("ana", 1, { time })),
  );
  expect(made.map((event) => event.completed_at)).toEqual(times.map((time) => new Date(time).toISOString()));
});
