import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import writeWorkbook from "write-excel-file/node";
import type { BoardShape } from "./columns.ts";
import { standingsLayout, writeTable } from "./formats/write-table.ts";
import { ResultFile } from "./survey.ts";

const BOARD: BoardShape = { operator: "best", columns: [{ name: "score", decimals: 2 }], segments: ["region"] };
const TUPLE: BoardShape = {
  operator: "best",
  columns: [
    { name: "points", decimals: 0 },
    { name: "time", decimals: 3 },
  ],
  segments: ["name"],
};

async function read(content: string | Buffer, { board = BOARD, name = "-", encoding, sheet, ...options }: any = {}) {
  const whole = Buffer.from(content);
  // Odd pieces, so that characters, quotes and line ends are cut in two.
  const pieces = Array.from({ length: Math.ceil(whole.length / 4099) }, (_, i) =>
    whole.subarray(i * 4099, (i + 1) * 4099),
  );
  const rows: any[] = [];
  const faults: string[] = [];
  const source = { name, bytes: Readable.from(pieces), encoding, sheet };
  const { blocks, notes } = (await ResultFile.open(source, board, options)).survey(board, options);
  for await (const block of blocks()) {
    for (const { place: _, listedRank: _rank, earlier: _earlier, ...result } of block.results) rows.push(result);
    const inOrder = block.faults.toSorted((a, b) => a.place - b.place);
    faults.push(...inOrder.map(({ place, message }) => `${block.unit} ${place}: ${message}`));
  }
  return { rows, faults, notes };
}

const CLEAN = [
  { playerId: "007", score: 1900.5, time: Date.parse("2024-10-18T14:00:04Z"), segments: { region: "EU" } },
  { playerId: 'Zoë, "Z"', score: 0, time: Date.parse("2024-02-01T00:00:00Z") },
];
const HEADER = "player_id,score,completed_at,region";
const FIRST = "007,1900.5,2024-10-18T14:00:04Z,EU";
const SECOND = '"Zoë, ""Z""",0,2024-02-01,';
const RECORDS = [
  { player_id: "007", score: 1900.5, completed_at: 1729260004, segments: { region: "EU" } },
  { Score: "0", "Player ID": 'Zoë, "Z"', completed_at: "2024-02-01", region: null },
];

const SAVED_AS = {
  plain: `${HEADER}\n${FIRST}\n${SECOND}\n`,
  "a byte-order mark and Windows line ends": `\ufeff${HEADER}\r\n${FIRST}\r\n${SECOND}`,
  "old Mac line ends": `${HEADER}\r${FIRST}\r${SECOND}\r`,
  "a title and empty rows": `Player ranking; October\nscore,by day\n\n${HEADER},\n${FIRST},\n  \n,,,\n${SECOND}\n\n`,
  "a German spreadsheet": `sep=;\nRegion;Name;Points;Date;Time\nEU;007;1.900,50;18.10.2024;14:00:04\n;Zoë, "Z";0;01.02.2024;\n`,
  "spaces after separators": `Player ID\t SCORE\t Completed At\t x\t region\n007\t 1900.5\t "2024-10-18 14:00:04"\t \t EU\n "Zoë, ""Z"""\t0\t2024-02-01`,
  "JSON Lines": `${RECORDS.map((record) => JSON.stringify(record)).join("\r\n\r\n")}`,
  "a JSON array": JSON.stringify(RECORDS, null, 2),
};

test.each(Object.entries(SAVED_AS))("reads the same rows from %s", async (_, content) => {
  const { rows, faults } = await read(content);
  expect({ rows, faults }).toEqual({ rows: CLEAN, faults: [] });
});

test("reads a workbook's one fitting sheet, with its dates and times", async () => {
  const date = (text: string) => ({ value: new Date(text), type: Date, format: "yyyy-mm-dd hh:mm:ss" });
  const data = [
    ["Results"],
    HEADER.split(","),
    ["007", 1900.5, date("2024-10-18T14:00:04Z"), "EU"],
    ['Zoë, "Z"', 0, date("2024-02-01T00:00:00Z")],
    [76561198000000000, 1, date("2024-02-01T00:00:00Z")],
    ["lap", { value: 81.07 / 86_400, type: Number, format: "mm:ss.00" }, date("2024-02-01T00:00:00Z")],
  ];
  const workbook = (...sheets: any[]) => writeWorkbook(sheets).toBuffer();
  const one = await workbook({ sheet: "Notes", data: [["hello"]] }, { sheet: "May", data });
  const { rows, faults } = await read(one, { name: "a.XLSX" });
  expect(rows).toEqual([...CLEAN, { playerId: "lap", score: 81.07, time: CLEAN[1].time }]);
  expect(faults).toEqual([expect.stringMatching(/^row 5: .*store it as text/)]);
  const two = await workbook({ sheet: "May", data }, { sheet: "June", data: data.slice(0, 3) });
  await expect(read(two, { name: "a.xlsx" })).rejects.toThrow('--sheet: "May", "June"');
  expect((await read(two, { name: "a.xlsx", sheet: "June" })).rows).toEqual([CLEAN[0]]);
});

test("names each bad row by the line that it starts on, however far into the file", async () => {
  const filler = '"two\r\nlinés",1\r\n'.repeat(40_000);
  const { rows, faults } = await read(
    `player,score\r\n${filler}a,x\r\n,1\r\nb,12,5\r\n1.23457E+17,1\r\nc,2\r\n"d,3\r\ne,4`,
  );
  expect(rows.map((row) => row.playerId)).toEqual([...Array(40_000).fill("two\r\nlinés"), "c"]);
  expect(faults).toEqual([
    'line 80002: score "x" is not a number',
    "line 80003: the player is empty",
    expect.stringMatching(/^line 80004: 3 cells under 2 columns/),
    expect.stringMatching(/^line 80005: .* a spreadsheet has changed/),
    expect.stringMatching(/^line 80007: a quote is not closed.* line 80008/),
  ]);
});

test("JSON keeps long ids and scores, and a broken line spoils only itself", async () => {
  const lines = ['{"player":76561198000000001,"score":90071992547409.91}', "{oops", "7", '{"player":" a","score":1}'];
  const { rows, faults } = await read(lines.join("\n"));
  expect(rows).toEqual([
    { playerId: "76561198000000001", score: "90071992547409.91" },
    { playerId: " a", score: 1 },
  ]);
  expect(faults).toEqual([expect.stringMatching(/^line 2: not one whole JSON/), "line 3: not a JSON object"]);
});

test("maps the columns that the user names", async () => {
  const { rows } = await read("who,pts,lap,team,game,v,car,name\nana,7,1:21.072,red,m1,3,GT,x\n", {
    board: TUPLE,
    player: "Who",
    score: ["pts", "lap"],
    segment: { name: "team" },
    match: "game",
    scoreVersion: "v",
    metadata: ["car"],
  });
  const extras = { segments: { name: "red" }, matchId: "m1", scoreVersion: 3, metadata: { car: "GT" } };
  expect(rows).toEqual([{ playerId: "ana", displayName: "x", score: [7, 81.072], ...extras }]);
  expect((await read("player,points,time\nana,7,81\n", { board: TUPLE })).rows).toEqual([
    { playerId: "ana", score: [7, 81] },
  ]);
  expect((await read('{"player":"ana","score":[7,81]}', { board: TUPLE })).rows[0].score).toEqual([7, 81]);
  expect((await read("player,time\nana,1:21\n", { score: ["time"] })).rows).toEqual([{ playerId: "ana", score: 81 }]);
});

test("leaves out a totals row, keeps a player called Total, and points out near twins", async () => {
  const { rows, notes } = await read("player,score,region\na,1,EU\nb,2,eu\nTotal,4,\nTOTAL,7,\n");
  expect(rows.map((row) => row.playerId)).toEqual(["a", "b", "Total"]);
  expect(notes.join("\n")).toMatch(/no time column.*\n.*"EU" and "eu".*\nline 5 is the total/);
});

test.each([
  ["", "the file is empty"],
  ["id;lap\n1;2\n", 'no player column; name it with --player. The columns are "id", "lap"'],
  ["player,score,Score\na,1,2\n", 'two columns are named "score"'],
  ["player;score\na;1\nb;1.234\n", /line 3: .* --decimal/],
  ["player,score,date\na,1,01/02/2024\n", /line 2: .* --date-order/],
  [Buffer.from("player,score\nZoë,1\n", "latin1"), "not utf-8 text"],
  ['[{"player":"a","score":1},]', "not valid JSON"],
  [`player,score\n"a,1\n${"b,2\n".repeat(400_000)}`, /line 2: .* quote left open/],
])("stops with the cause, case %#", async (content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

test("reads another encoding when told", async () => {
  const { rows } = await read(Buffer.from(`\ufeff${SAVED_AS.plain}`, "utf16le"), { encoding: "utf-16le" });
  expect(rows).toEqual(CLEAN);
});

test("any standings come back from CSV and TSV as they went in, and no text starts a formula", async () => {
  const pieces = [..."=+-@'\",;|\t\r\n aë0{", "1.0", "1E+5", "1,000", "#REF!", "\u00a0"];
  const text = fc.string({ unit: fc.constantFrom(...pieces), minLength: 1, maxLength: 5 });
  const metadata = fc.option(fc.oneof(text, fc.integer(), fc.record({ text })), { nil: undefined });
  const entry = fc.record({ id: text, points: fc.integer(), segment: text, metadata });
  await fc.assert(
    fc.asyncProperty(fc.array(entry), fc.constantFrom("," as const, "\t" as const), async (entries, separator) => {
      const lines = entries.map(({ id, points, segment, metadata }) =>
        JSON.stringify({
          rank: 1,
          player_id: id,
          score: [points, "LONG"],
          reached_at: "2024-10-18T14:00:04.904Z",
          segments: { name: segment },
          metadata,
        }).replace('"LONG"', "9007199254740.991"),
      );
      let file = "";
      for await (const chunk of writeTable(Readable.from([lines]), standingsLayout(TUPLE), separator)) file += chunk;
      const cells = file.match(/"(?:[^"]|"")*"|[^,\t\n]+/g) ?? [];
      expect(cells.filter((cell) => /^"?(?:[=+@\s]|-(?!\d+$))/.test(cell))).toEqual([]);
      const { rows, faults } = await read(file, { board: TUPLE });
      expect(faults).toEqual([]);
      expect(rows).toEqual(
        entries.map(({ id, points, segment, metadata }) => ({
          playerId: id,
          score: [points, "9007199254740.991"],
          time: 1729260004904,
          segments: { name: segment },
          metadata,
        })),
      );
    }),
    { seed: 2, numRuns: 400 },
  );
});
