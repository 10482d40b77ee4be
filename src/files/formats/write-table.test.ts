import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { read } from "@e965/xlsx";
import fc from "fast-check";
import { expect, test } from "vitest";
import { standingsLayout, writeTable } from "./write-table.ts";
import { writeXlsx } from "./write-xlsx.ts";

test.each([
  [",", []],
  ["\t", ["region", "mode"]],
] as const)("a row is the same whether or not its line is parsed, with separator %j", async (separator, segments) => {
  const layout = standingsLayout({ operator: "best", columns: [{ name: "score", decimals: 9 }], segments } as any);
  const pieces = [..."aE10_:-.+=@', \"\\é", "ana", "1E", "000"];
  const entry = fc.tuple(
    fc.string({ unit: fc.constantFrom(...pieces), minLength: 1, maxLength: 4 }),
    fc.constantFrom("0", "-7", "0.001", "-0.00000012", "12.5", "9007199254740.991"),
    fc.constantFrom("", "", ',"metadata":{"reached_at":"x"}'),
  );
  const lines = fc
    .sample(entry, { seed: 3, numRuns: 20_000 })
    .map(
      ([id, score, more], i) =>
        `{"rank":${i + 1},"player_id":${JSON.stringify(id)},"score":${score},"reached_at":"2024-10-18T14:00:04.904Z"${more}}`,
    );
  const written = (using) => text(writeTable(Readable.from([lines]), using, separator));
  expect(lines.filter((line) => layout.unparsedCells!(line)).length).toBeGreaterThan(1000);
  expect(await written(layout)).toBe(await written({ ...layout, unparsedCells: undefined }));
});

test("in a workbook, ids stay text and scores are numbers", async () => {
  const layout = standingsLayout({ operator: "best", columns: [{ name: "score", decimals: 1 }], segments: [] });
  const ids = ["=1+1", "007", "ana", ' 王, "x" '];
  const lines = ids.map((player_id, i) => JSON.stringify({ rank: i + 1, player_id, score: -1.5, reached_at: "t" }));
  const { Sheets } = read(await writeXlsx(Readable.from([lines]), layout), { dense: true });
  const cells = Sheets.Sheet1["!data"]!.slice(1).map(([, id, score]) => [id.t, id.v, id.f, score.t, score.v]);
  expect(cells).toEqual(ids.map((id) => ["s", id, undefined, "n", -1.5]));
});
