import { fileURLToPath } from "node:url";
import { build } from "vite";
import { expect, test } from "vitest";
import { CLOCK_SHEET, openResults, workbook } from "../../test/support/results.ts";
import type { BoardShape } from "./columns.ts";
import { checkPlaces, disagreesWholesale } from "./guess/places.ts";
import { UNKNOWN_BOARD } from "./guess/proposal.ts";

function boardOf(order: "asc" | "desc", more: Partial<BoardShape> = {}, decimals = 3): BoardShape {
  return { operator: "best", columns: [{ name: "score", order, decimals }], segments: [], ...more };
}
const [ASC, DESC] = [boardOf("asc"), boardOf("desc")];

/** In text, a bar stands for the end of a line. */
async function read(content: string | Buffer, board = ASC, options = {}) {
  const file = await openResults(typeof content === "string" ? content.replaceAll("|", "\n") : content, board, options);
  const survey = file.survey(board, options);
  const { faults, withoutResult } = (await survey.blocks().next()).value;
  const scores = survey.results.map(({ playerId, score }) => `${playerId}=${score}`).join(" ");
  return { ...survey, file, faults, withoutResult, scores };
}

test.each([
  [
    "player,score|a,1'21.072|b,4:00'04.690|c,PT1M21.5S|d,1m 22s 50ms|e,1h 02m 03s",
    "a=81.072 b=14404.69 c=81.5 d=82.05 e=3723",
  ],
  ["player,score|a,-2|b,E|c,+1|d,5½|e,½", "a=-2 b=0 c=1 d=5.5 e=0.5"],
  ["player,time|a,1:00:00.1|b,+0.2|c,+ 1:02|d,s.t.|e,+3.5s", "a=3600.1 b=3600.3 c=3662.1 d=3662.1 e=3603.6"],
  ["player,score|a,58.32|b,+0.21", "a=58.32 b=58.53"],
  ["pos,player,time|1,a,1:00|2,b,1:05|3,c,+9|1,d,2:00|2,e,+1", "a=60 b=65 c=69 d=120 e=121"],
  ["pos,driver,team,time,points|1,a,x,1:00,25|2,b,x,+1,18", "a=60 b=61"],
  ["First Name,Last Name,Result|Al,Ng,3", "Al Ng=3"],
  ["name,date,time|a,2024-01-01,1:21.5", "a=81.5"],
  ["player,total|a,3|player,total|b,4", "a=3 b=4"],
  ["a,20|b,30", "a=20 b=30"],
  ["a;20,5|b;30", "a=20.5 b=30"],
  ["1,a,20,2024-01-01|2,b,30,2024-01-02", "a=20 b=30"],
  ['{"tasks":["x"],"standings":[{"pos":1,"team":"a","score":9}]}', "a=9"],
  ['{|"data": {"laps": [{"n": 1}], "rows": [|{"name":"a","score":9},|{"name":"b","score":7}|]}|}', "a=9 b=7"],
  ['{"player":"a","score":1,"items":[{"name":"x"}]}|', "a=1"],
])("reads %s", async (content, scores) => {
  expect(await read(content)).toMatchObject({ scores, faults: [], withoutResult: 0 });
});

test("counts people without a result apart, and names a gap that follows no time", async () => {
  const rows = "pos,player,time|,z,+4|1,a,1:00|2,b,+1 lap|,c,DNF|,d,dsq|,e,–|,f,|CUT,g,0:30";
  expect(await read(rows)).toMatchObject({ scores: "a=60", withoutResult: 6, faults: [{ place: 2 }] });
});

test("a column of dates is found by its values, and a row may lack its date", async () => {
  const times = async (content: string) => (await read(content, DESC)).results.map((result) => result.time);
  const day = Date.parse("2024-05-01");
  expect(await times("player,score,Born,Handed in|a,1,1990-01-01,2024-05-01|b,1,1991-01-01,")).toEqual([
    day,
    undefined,
  ]);
  expect(await times(`player,score,account,lastAccept|a,1,1500000000,${day / 1000}`)).toEqual([day]);
  expect(await times("player,score,time|a,1,1:21.5")).toEqual([undefined]);
  const two = read("player,score,first try,best try|a,1,2024-01-01,2024-01-02", boardOf("desc", { ties: "earliest" }));
  await expect(two).rejects.toThrow("--time");
});

test("namesakes are told apart by their numbers or named, and a log is not taken for them", async () => {
  const numbered = await read("id,name,time|1,Al,1:00|2,Jo,1:10|3,Al,1:20");
  expect(numbered.results.map((result) => `${result.playerId} ${result.displayName}`)).toEqual([
    "1 Al",
    "2 Jo",
    "3 Al",
  ]);
  expect((await read("bib,name,time|1,Al,1:00|2,Jo,1:10")).scores).toBe("Al=60 Jo=70");
  const clash = "name,time|Al,1:00|Jo,1:10|Al,1:20";
  await expect(read(clash)).rejects.toThrow('"Al" is on lines 2 and 4');
  await expect(read("pos,player,score|1,Al,1|2,Jo,2|3,Al,3")).rejects.toThrow('"Al" is on lines 2 and 4');
  expect((await read(clash, ASC, { player: "name" })).scores).toBe("Al=60 Jo=70 Al=80");
  expect((await read("id,name,score|1,Al,1|2,Jo,2|3,Al,3|4,Jo,4")).scores).toBe("Al=1 Jo=2 Al=3 Jo=4");
  expect((await read("id,name,score|1,Al,1|2,Jo,2|3,Al,3", boardOf("desc", { operator: "sum" }))).scores).toBe(
    "Al=1 Jo=2 Al=3",
  );
  expect((await read("name,score,date|Al,1,2024-01-01|Jo,2,2024-01-01|Al,3,2024-01-02")).scores).toBe("Al=1 Jo=2 Al=3");
});

test("points out ids that differ only in case", async () => {
  expect((await read("player,score|Yew,1|yew,2")).notes.join()).toContain('"Yew" and "yew" differ only in case');
});

test("long decimals stop the file once, or are rounded by their digits", async () => {
  const [rows, board] = ["player,score|a,1.005|b,-2.12500001", boardOf("asc", {}, 2)];
  await expect(read(rows, board, { decimalMark: "." })).rejects.toThrow("--round");
  expect((await read(rows, board, { round: true })).scores).toBe("a=1.01 b=-2.13");
});

test("a workbook gives what its cells show, and names the cells that show an error or nothing yet", async () => {
  expect((await read(workbook(CLOCK_SHEET))).scores).toBe("00007=225");
  const error = { t: "e", v: 0x2a };
  const { scores, faults } = await read(
    workbook([
      ["player", "score", "event_id", "note"],
      ["a", { t: "n", v: 81.072 / 86_400, z: "m:ss.000" }, "e1", error],
      [error, error, error],
      ["c", 1, error],
      ["d", { t: "n", f: "B2*2" }, "e4"],
    ]),
  );
  expect(scores).toBe("a=81.072");
  expect(faults).toEqual([
    { place: 3, message: 'score "#N/A" is an error' },
    { place: 4, message: 'event id "#N/A" is an error' },
    { place: 5, message: expect.stringContaining("never computed") },
  ]);
});

test.each([
  ["rank,team,points|1,a,9|2,b,7|2,c,7|4,d,1", "desc 0 number shared", []],
  ["place,name,result|1,a,1:00.50|2=,b,1:01.00|2=,c,1:01.00|3,d,1:02.00", "asc 2 time dense", []],
  ["pos,player,score|1,b,70|2,a,70|3,c,71", "asc 0 number earliest", []],
  ["player,time|a,9.58|b,9.71", "asc 2 time shared", []],
  ["player,time|a,9:00|b,5:00", "asc 0 time shared", ["order"]],
  ["player,score|a,1.500|b,2.250|a,3", "desc 3 number shared", ["order", "operator"]],
])("proposes a board for %s", async (content, settings, guesses) => {
  const proposal = (await openResults(content.replaceAll("|", "\n"), UNKNOWN_BOARD)).propose({});
  const { order, decimals, display, ties } = proposal;
  expect([order, decimals, display, ties].map((choice) => choice.value).join(" ")).toBe(settings);
  expect(Object.keys(proposal).filter((name) => proposal[name].isGuess)).toEqual(guesses);
});

test.each([
  ["a penalty", "1,a,9|2,b,7|3,c,8|4,d,5|5,e,4|6,f,3", 4, false],
  ["a second page", "51,a,9|52,b,8|53,c,7", 0, false],
  ["two divisions", "1,a,9|2,b,7|3,c,2|1,d,8|2,e,6|3,f,1", 1, false],
  ["the wrong order", "1,a,1|2,b,2|3,c,3", 1, true],
  ["the wrong column", "1,a,3|2,b,9|3,c,1|4,d,7|5,e,2|6,f,8", 1, true],
])("compares places, with %s", async (_, rows, agreeing, stops) => {
  const check = checkPlaces((await read(`pos,player,score|${rows}`, DESC)).results, DESC);
  expect([check.agreeing, disagreesWholesale(check)]).toEqual([agreeing, stops]);
});

test("rows past the survey are read as it decided", async () => {
  const rows = Array.from({ length: 110_000 }, (_, i) => `p${i},+${i}\n`).join("");
  const { isWhole, blocks } = await read(`player,time\nfirst,1:00\n${rows}`);
  const scores: unknown[] = [];
  for await (const block of blocks()) for (const { score } of block.results) scores.push(score);
  expect([isWhole, scores.length, scores.at(-1)]).toEqual([false, 110_001, 110_059]);
});

test("reading and guessing take in nothing of Node", async () => {
  const entry = ["./survey.ts", "./guess/reruns.ts"].map((path) => fileURLToPath(new URL(path, import.meta.url)));
  const imported: string[] = [];
  const external = (id: string) => !/^[./]/.test(id) && imported.push(id) > 0;
  const lib = { entry, formats: ["es" as const] };
  await build({ configFile: false, logLevel: "silent", build: { write: false, lib, rollupOptions: { external } } });
  expect(new Set(imported)).toEqual(new Set(["papaparse", "@e965/xlsx"]));
});
