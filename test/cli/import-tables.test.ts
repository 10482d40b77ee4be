import { expect, test } from "vitest";
import { useCli } from "../support/cli.ts";

const { cli, ok, json, file, standings, client } = useCli();

const RACE = "Pos,Bib,Runner,Time\n1,4,Al Ng,41:10.5\n2,9,Jo Li,+12.0\n3,2,Al Ng,+12.0\n,7,Bo Wu,DNF\n";
const top = async (board: string) =>
  (await client().top(board)).entries.map((entry) => [
    entry.rank,
    entry.player_id,
    entry.profile?.display_name,
    entry.score,
  ]);
const exists = async (board: string) =>
  (await client().call("listBoards", { query: { prefix: board } })).boards.length > 0;

test("one command makes the board and ranks a race as its organisers did", async () => {
  const dry = await cli("import race --dry-run", file("a.csv", RACE));
  expect(dry.stderr).toMatch(/order asc .*lower scores(.*\n)+reading player "Bib", score "Time"/);
  expect(dry.stdout).toMatch(/2 +9 +Jo Li +2482.5/);
  expect(await exists("race")).toBe(false);

  const run = await cli("import race", file("a.csv", RACE));
  expect(run).toMatchObject({ status: 0, stdout: expect.stringContaining("1 without a result, 3 applied") });
  expect(run.stderr).toContain("3 of 3 places agree");
  const settings = { order: "asc", decimals: 1, display: "time", ties: "earliest" };
  expect(await client().call("getBoard", { params: { board: "race" } })).toMatchObject(settings);
  const ranking = [
    [1, "4", "Al Ng", 2470.5],
    [2, "9", "Jo Li", 2482.5],
    [3, "2", "Al Ng", 2482.5],
  ];
  expect(await top("race")).toEqual(ranking);

  // Another race gives the same bibs to other people.
  const other = file("b.csv", RACE.replaceAll("Al Ng", "Cy Po").replace("Jo Li", "Di Ra"));
  await ok("import hill", other);
  expect(await json("import hill", other)).toMatchObject({ duplicate: 3 });
  expect((await top("hill"))[0]).toEqual([1, "hill-4", "Cy Po", 2470.5]);
  expect(await top("race")).toEqual(ranking);
});

test("a board that the file does not settle is made only with --create", async () => {
  const rows = file("a.csv", "player,score\nash,3\nelm,4\n");
  expect(await cli("import guess", rows)).toMatchObject({ status: 1, stderr: expect.stringContaining("--create") });
  expect(await exists("guess")).toBe(false);
  await ok("import guess --create", rows);
  expect(await standings("guess")).toEqual([
    ["elm", 4],
    ["ash", 3],
  ]);
});

test("places that run against the board stop the import before it writes", async () => {
  await client().putBoard("golf");
  const rows = file("a.csv", "pos,player,total\n1,ash,-4\nT2,elm,E\nT2,fir,E\n4,yew,+3\n");
  expect(await cli("import golf", rows)).toMatchObject({ status: 1, stderr: expect.stringContaining("order (desc)") });
  expect(await standings("golf")).toEqual([]);
  expect(await json("import golf --ignore-places", rows)).toMatchObject({ applied: 4 });
});

test.each(["best", "sum"] as const)("on a %s board, undated ties are reached in the file's order", async (operator) => {
  await client().putBoard(operator, { operator, ties: "earliest" });
  const players = Array.from({ length: 300 }, (_, i) => `p${(i * 77) % 300}`);
  await ok(`import ${operator}`, file("a.csv", `player,score\n${players.map((player) => `${player},5\n`).join("")}`));
  await client().submit(operator, { player_id: "a", score: 5, completed_at: new Date(Date.now() + 1) });
  expect((await standings(operator)).map(([player]) => player)).toEqual([...players, "a"]);
});

test("a fault in every row is one message", async () => {
  await client().putBoard("small", { max_score: 10 });
  const rows = Array.from({ length: 6000 }, (_, i) => `p${i},${20 + i}\n`).join("");
  const { status, stderr } = await cli("import small", file("a.csv", `player,score\n${rows}`));
  expect([status, stderr.match(/^line .*/gm)]).toEqual([
    1,
    [expect.stringMatching(/^line 2: .*max_score.*all 6000 rows/)],
  ]);
});

test("names go to profiles and leave the rest of them, and scores go in without them", async () => {
  await client().putBoard("named");
  const kept = { avatar_url: "https://example.com/a.png", private: true };
  await client().putProfiles([{ player_id: "u1", display_name: "Old", ...kept }]);
  const profile = () => client().call("getProfile", { params: { player: "u1" } });
  const rows = file("a.csv", "user_id,name,score\nu1,Ash,3\n");
  const { key } = await client().call("createKey", { body: { name: "one", roles: ["write"], boards: ["named"] } });
  const limited = await cli(`import named --api-key ${key}`, rows);
  expect(limited).toMatchObject({ status: 0, stderr: expect.stringContaining("but not the names") });
  expect([await standings("named"), (await profile()).display_name]).toEqual([[["u1", 3]], "Old"]);
  await ok("import named", rows);
  expect(await profile()).toEqual({ player_id: "u1", display_name: "Ash", ...kept });

  const run = await cli("players import", file("p.csv", "player_id,display_name,private\nu1,Elm,\nu2,Yew,maybe\n"));
  expect(run).toMatchObject({ status: 1, stderr: expect.stringContaining('line 3: private "maybe"') });
  expect(await profile()).toEqual({ player_id: "u1", display_name: "Elm", ...kept });
  expect(await json("players set u1 --avatar-url", "")).toEqual({
    player_id: "u1",
    display_name: "Elm",
    private: true,
  });
});
