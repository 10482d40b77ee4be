import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { useCli } from "../support/cli.ts";

const { cli, ok, file, standings, start } = useCli();

test("imports the good rows, names the bad ones, and takes a corrected file without counting twice", async () => {
  await ok("boards create bad --operator sum --max-score 100");
  const rows = (...scores: string[]) =>
    file("a.csv", `Player,Score\n${scores.map((score) => `007,${score}\n`).join("")}`);
  const first = await cli("import bad", rows("5", "500", "x", "5", "1.5"));
  expect(first.status).toBe(1);
  expect(first.stderr).toMatch(/line 3: .*500.*\nline 4: .*"x".*\nline 6: .*decimals/);
  expect(await standings("bad")).toEqual([["007", 10]]);
  const second = await ok("import bad --json", rows("5", "50", "7", "5", "1"));
  expect(JSON.parse(second)).toMatchObject({ rows: 5, applied: 3, duplicate: 2 });
  expect(await standings("bad")).toEqual([["007", 68]]);
});

test("a large undated file counts once, in whatever form it comes again", async () => {
  await ok("boards create big --operator sum");
  const rows = Array.from({ length: 30_000 }, (_, i) => ({ player: `player-${i % 700}`, score: i % 3 }));
  const totals = new Map<string, number>();
  for (const { player, score } of rows) totals.set(player, (totals.get(player) ?? 0) + score);
  await ok("import big", file("a.csv", `player,score\n${rows.map((row) => `${row.player},${row.score}\n`).join("")}`));
  const again = start("import big - --json");
  again.child.stdin.end(
    rows
      .toReversed()
      .map((row) => JSON.stringify(row))
      .join("\n"),
  );
  expect(JSON.parse((await again.ended).stdout)).toMatchObject({ rows: 30_000, duplicate: 30_000 });
  expect(new Map(await standings("big"))).toEqual(totals);
});

test("on a latest board the last row wins, and so does one appended later", async () => {
  await ok("boards create last --operator latest");
  const rows = `player,score\n${Array.from({ length: 40_000 }, (_, i) => `ana,${(i * 7) % 100}\n`).join("")}ana,42\n`;
  await ok("import last", file("a.csv", rows));
  expect(await standings("last")).toEqual([["ana", 42]]);
  await ok("import last", file("a.csv", `${rows}ana,7\n`));
  await ok("import last", file("a.csv", rows));
  expect(await standings("last")).toEqual([["ana", 7]]);
});

test.each(["csv", "tsv", "xlsx", "jsonl"])("an export as %s imports back the same", async (format) => {
  const rules = "--ties earliest --column points:desc --column time:asc:3 --segments region";
  await ok(`boards create from-${format} ${rules}`);
  await ok(`boards create to-${format} ${rules}`);
  const source = [
    "\ufeffplayer,points,time,completed_at,region,car",
    '"Zoë, ""Z""",7,1:21.072,2024-10-18 16:00:01,EU,=GT',
    "=1+1,7,81.072,2024-10-18 16:00:02,@home,",
    "007,-3,9007199254740.991,2024-10-18 16:00:03,,",
  ];
  await ok(`import from-${format} --timezone Europe/Berlin --metadata car`, file("a.csv", source.join("\r\n")));
  const exported = file(`out.${format}`, "");
  await ok(`export from-${format} --output`, exported);
  await ok(`import to-${format}`, exported);
  if (format !== "xlsx")
    expect(await ok(`export to-${format} --format ${format}`)).toBe(readFileSync(exported, "utf8"));
  expect(await ok(`export to-${format}`)).toBe(
    [
      "rank,player_id,points,score_time,reached_at,region,metadata",
      '1,"Zoë, ""Z""",7,81.072,2024-10-18T14:00:01.000Z,EU,"{""car"":""=GT""}"',
      "2,'=1+1,7,81.072,2024-10-18T14:00:02.000Z,'@home,",
      "3,007,-3,9007199254740.991,2024-10-18T14:00:03.000Z,,\n",
    ].join("\n"),
  );
});

test("a baseline supersedes earlier events and carries later ones, whichever arrives first", async () => {
  await ok("boards create base --operator sum");
  const events = (player: string) =>
    file("e.csv", `player,score,date\n${player},1,2024-01-01\n${player},20,2024-03-01\n`);
  const baseline = file("b.csv", "player,score\nana,300\nbo,400\n");
  await ok("import base", events("ana"));
  await ok("import base --baseline 2024-02-01", baseline);
  await ok("import base", events("bo"));
  expect(JSON.parse(await ok("import base --json --baseline 2024-02-01", baseline)).duplicate).toBe(2);
  expect(await standings("base")).toEqual([
    ["bo", 420],
    ["ana", 320],
  ]);
});

test("a missing board is an error that says how to make it, unless a template will", async () => {
  const rows = file("a.csv", "player,score\nana,1:21.072\n");
  const { status, stderr } = await cli("import lap-1", rows);
  expect([status, stderr]).toEqual([1, expect.stringContaining("rankledger boards create lap-1")]);
  await ok("templates set lap- --order asc --decimals 3");
  await ok("import lap-1", rows);
  expect(await standings("lap-1")).toEqual([["ana", 81.072]]);
});

test("a failed export leaves the earlier file alone, and a closed pipe is no error", async () => {
  await ok("boards create pipe");
  const kept = file("kept.csv", "earlier");
  expect((await cli("export pipe.9 --output", kept)).status).toBe(1);
  expect(readFileSync(kept, "utf8")).toBe("earlier");
  await ok(
    "import pipe",
    file("a.csv", `player,score\n${Array.from({ length: 20_000 }, (_, i) => `p${i},${i}\n`).join("")}`),
  );
  const { child, ended } = start("export pipe");
  child.stdout.once("data", () => child.stdout.destroy());
  expect(await ended).toMatchObject({ status: 0, stderr: "" });
});
