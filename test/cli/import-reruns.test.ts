import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { useCli } from "../support/cli.ts";
import { CLOCK_SHEET, workbook } from "../support/results.ts";

const { cli, ok, json, file, standings, client } = useCli();

/** Files, with the event id, player and score that the importer of version 0.1.0 sent for each row. */
const SENT_BY_0_1_0 = {
  plain: {
    operator: "sum",
    file: "player,points\nash,4\nash,4\nelm,2\n",
    events: [
      ["7b8de4ad30c7c7d00afde624-1", "ash", 4],
      ["7b8de4ad30c7c7d00afde624-2", "ash", 4],
      ["e378ccca3f225951696d4bff-1", "elm", 2],
    ],
  },
  latest: {
    operator: "latest",
    file: "player,score\nash,4\nash,3\n",
    events: [
      ["000000001-7b8de4ad30c7c7d00afde624", "ash", 4],
      ["000000002-4c7d18b75becebe15cef4d4e", "ash", 3],
    ],
  },
  dates: {
    operator: "sum",
    file: "player,score,Submitted\nash,4,2024-05-01 10:00\nelm,2,2024-05-02 10:00\n",
    events: [
      ["7b8de4ad30c7c7d00afde624-1", "ash", 4],
      ["e378ccca3f225951696d4bff-1", "elm", 2],
    ],
  },
  gaps: {
    operator: "sum",
    file: "player,score\nash,41:10\nelm,+12\n",
    events: [
      ["b7c2c3fdc0d3cd43479d9f24-1", "ash", 2470],
      ["4507a4b230dc3f9f5f62b21d-1", "elm", 12],
    ],
  },
  namesakes: {
    operator: "best",
    file: "bib,name,score\n1,Al Ng,50\n2,Jo Li,40\n3,Al Ng,30\n",
    events: [
      ["b21c8b51ab570101748184f5", "Al Ng", 50],
      ["350687315ae398289574fb44", "Jo Li", 40],
      ["b92603b1b764f07539a5ab86", "Al Ng", 30],
    ],
  },
  milliseconds: {
    operator: "sum",
    file: workbook([
      ["player", "score", "date"],
      ["ash", 4, { t: "n", v: 45413.416667, z: "m/d/yy h:mm" }],
    ]),
    events: [["d228374b45d54e0f1955cd11-1", "ash", 4]],
  },
  sheet: { operator: "sum", file: workbook(CLOCK_SHEET), events: [["1311831b9c29e17a108eec2b-1", "7", 13500]] },
};

/** What it sent for `ash,300` with `--baseline 2024-02-01`. */
const BASELINE_BY_0_1_0 = {
  adjustment_id: "baseline-b8c8e6487bee5f2e1ad39973",
  kind: "set",
  reason: "imported baseline",
  player_id: "ash",
  score: 300,
  effective_at: "2024-02-01T00:00:00.000Z",
} as const;

const points = (name: string, rows: string) => file(name, `player,points\n${rows.replaceAll(" ", "\n")}\n`);
const totals = async (board: string) => Object.fromEntries(await standings(board));

test.each(Object.entries(SENT_BY_0_1_0))("a file that 0.1.0 imported counts once: %s", async (board, sent) => {
  await client().putBoard(board, { operator: sent.operator as any });
  for (const [event_id, player_id, score] of sent.events as any) {
    await client().submit(board, { event_id, player_id, score, completed_at: "2024-05-01T10:00:00Z" });
  }
  const before = await standings(board);
  const path = file(typeof sent.file === "string" ? "a.csv" : "a.xlsx", "");
  writeFileSync(path, sent.file);
  expect(await json(`import ${board}`, path)).toMatchObject({ duplicate: sent.events.length });
  expect(await standings(board)).toEqual(before);
});

test("equal rows of two files both count, and neither file counts twice under any name", async () => {
  await client().putBoard("cup", { operator: "sum" });
  await ok("import cup", points("heat.csv", "ash,10 elm,5"));
  await ok("import cup", points("final.csv", "ash,10 elm,3"));
  await ok("import cup", points("relay.csv", "ash,10 yew,1"));
  const expected = { ash: 30, elm: 8, yew: 1 };
  expect(await totals("cup")).toEqual(expected);
  await ok("import cup", points("heat.csv", "ash,10 elm,5"));
  await ok("import cup", points("final copy.csv", "elm,3 ash,10"));
  expect(await totals("cup")).toEqual(expected);
  await ok("import cup", points("final.csv", "ash,10 elm,3 fir,2"));
  expect(await totals("cup")).toEqual({ ...expected, fir: 2 });

  const changed = points("final.csv", "ash,10 elm,4 fir,2");
  expect(await cli("import cup", changed)).toMatchObject({ status: 1, stderr: expect.stringContaining("--label") });
  expect(await totals("cup")).toEqual({ ...expected, fir: 2 });
  await ok("import cup --again", changed);
  expect(await totals("cup")).toEqual({ ...expected, elm: 12, fir: 2 });
});

test("a file that is mostly another's stops before it writes, and so does any overlap that a key cannot look into", async () => {
  await client().putBoard("league", { operator: "sum" });
  const { key } = await client().call("createKey", { body: { name: "game", roles: ["write"] } });
  await ok("import league", points("one.csv", "ash,9 elm,6 yew,4"));
  const stopped = { status: 1, stderr: expect.stringContaining("--label") };
  const two = points("two.csv", "ash,9 elm,6 yew,3");
  expect(await cli("import league", two)).toMatchObject(stopped);
  expect(await cli(`import league --api-key ${key}`, points("three.csv", "ash,9 elm,1"))).toMatchObject(stopped);
  await ok(`import league --api-key ${key}`, points("one.csv", "ash,9 elm,6 yew,4"));
  expect(await totals("league")).toEqual({ ash: 9, elm: 6, yew: 4 });
  await ok("import league --label two", two);
  expect(await totals("league")).toEqual({ ash: 18, elm: 12, yew: 7 });
});

test("a baseline goes into a later season too, and once into each, also where 0.1.0 set it", async () => {
  await client().putBoard("base", { operator: "sum" });
  await client().adjust("base", BASELINE_BY_0_1_0);
  const run = (season: string, rows = "ash,300") =>
    cli(`import ${season} --json --baseline 2024-02-01`, points("b.csv", rows));
  const counts = async (season: string) => JSON.parse((await run(season)).stdout);
  expect(await counts("base")).toMatchObject({ duplicate: 1 });
  await client().call("closeSeason", { params: { season: "base.1" }, body: {} });
  expect(await counts("base")).toMatchObject({ applied: 1 });
  expect(await counts("base.2")).toMatchObject({ duplicate: 1 });
  expect(await counts("base.1")).toMatchObject({ duplicate: 1 });
  expect((await run("base", "ash,301")).status).toBe(1);
  expect(await standings("base.2")).toEqual([["ash", 300]]);
});
