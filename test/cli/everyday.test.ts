import { expect, test } from "vitest";
import { useCli } from "../support/cli.ts";

const { cli, ok, json, file, start, standings } = useCli();
const players = (answer: any) => answer.entries.map((entry: any) => entry?.player_id);

test("submits scores and reads them in every way", async () => {
  await ok("boards create arena --segments region");
  await ok("submit arena ana 900 --segment region:EU --event-id e1");
  await ok("submit arena bo -5");
  expect(await json("submit arena", "c\x1b[2Jy", "700")).toMatchObject({ status: "applied", rank: 2 });
  expect(await json("submit arena ana 900 --event-id e1")).toMatchObject({ status: "duplicate" });
  expect(await ok("top arena")).toMatch(
    /RANK +PLAYER_ID +SCORE.*\n +1 +ana +900 +region=EU.*\n +2 +c\\u001b\[2Jy +700/,
  );
  expect(players(await json("top arena --segment region:EU"))).toEqual(["ana"]);
  expect(await ok("rank arena bo")).toMatch(/rank +3\n/);
  expect(players(await json("neighbors arena bo --radius 1"))).toEqual(["c\x1b[2Jy", "bo"]);
  expect(players(await json("ranks arena bo nobody"))).toEqual(["bo", undefined]);
  expect(players(await json("friends arena bo ana"))).toEqual(["ana", "bo"]);
  expect((await json("changes arena")).changes.map((change: any) => change.new_score)).toEqual([900, -5, 700]);
  expect(await json("rank-of arena 800")).toMatchObject({ rank: 2 });
  expect(await json("score-for arena --rank 2")).toMatchObject({ score: 700 });
  expect((await json("histogram arena --buckets 2")).buckets.map((bucket: any) => bucket.count)).toEqual([1, 2]);
  expect(await cli("rank arena nobody")).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringMatching(/^error: .*\n$/),
  });
});

test("submits a match, all of it or none", async () => {
  await ok("boards create race --decimals 3 --max-score 100");
  const refused = await cli("submit-match race ana=81.0719985961914 b=o=101 --atomic");
  expect(refused).toMatchObject({ status: 1, stdout: expect.stringMatching(/ana .*conflict.*\nb=o .*out_of_range/) });
  expect((await json("submit-match race ana=81.0719985961914 b=o=1:30 --atomic")).results).toMatchObject([
    { player_id: "ana", status: "applied", score: 81.072, rank: 2 },
    { player_id: "b=o", status: "applied", score: 90, rank: 1 },
  ]);
});

test("changing one setting of a board keeps the others", async () => {
  await ok("boards create laps --order asc --decimals 3 --max-score 500");
  await ok("boards create laps --order asc --decimals 3 --max-score 500");
  expect((await cli("boards create laps")).stderr).toContain("another order, decimals, max_score");
  const updated = await json("boards update laps --public --unset max-score");
  expect(updated).toMatchObject({ order: "asc", decimals: 3, public: true });
  expect(updated.max_score).toBeUndefined();
  expect(await json("submit laps ana 1:21.072")).toMatchObject({ score: 81.072 });
  expect((await cli("boards update laps --order desc")).stderr).toContain("--from next");
  expect((await json("boards update laps --order desc --from next")).next.order).toBe("desc");
  expect((await cli("boards delete laps")).stderr).toContain("--confirm");
  await ok("boards delete laps --confirm laps");
  expect(await ok("boards list --prefix laps")).toBe("no boards\n");
});

test("applies a file of boards, after a dry run that changes nothing", async () => {
  await ok("boards create one");
  const config = file("boards.yaml", "boards:\n  one: {public: true}\n  two: {}\ntemplates:\n  level-: {order: asc}\n");
  const actions = async (flags: string) =>
    (await json(`boards apply${flags}`, config)).changes.map((step: any) => step.action);
  expect(await actions(" --dry-run")).toEqual(["create", "update", "create"]);
  expect(await actions("")).toEqual(["create", "update", "create"]);
  expect(await actions("")).toEqual(["none", "none", "none"]);
  await ok("submit-many one,level-7 ana 5");
  expect((await json("players ranks ana level-7 two")).results).toMatchObject([{ rank: 1 }, null]);
  expect((await cli("submit-many one,absent ana 5")).status).toBe(1);
  expect(await ok("templates list")).toContain("level-");
  await ok("templates delete level-");
  const refused = await cli("boards apply", file("boards.json", '{"boards": {"one": {"order": "asc"}, "three": {}}}'));
  expect(refused).toMatchObject({ status: 1, stdout: expect.stringMatching(/one +refused.*\n.*three +create/) });
});

test("keys and tokens do what they are for, until revoked", async () => {
  await ok("boards create keyed");
  const { id, key } = await json("keys create uploader --roles write --boards keyed");
  await ok(`import keyed --api-key ${key}`, file("a.csv", "player,score\nana,1\n"));
  expect(await json(`keys whoami --key ${key}`)).toMatchObject({ name: "uploader" });
  expect((await cli(`import keyed - --key ${key}`)).stderr).toContain("--api-key");
  expect((await cli(`keys list --api-key ${key}`)).status).toBe(1);
  expect(await ok("keys list")).not.toContain(key);
  await ok(`keys revoke ${id}`);
  expect((await cli(`submit keyed ana 2 --api-key ${key}`)).status).toBe(1);
  await ok(
    `submit keyed bo 3 --match-id m1 --no-rank --api-key ${(await json("tokens match m1 bo --boards keyed")).token}`,
  );
  expect(players(await json(`top keyed --api-key ${(await json("tokens player ana")).token}`))).toEqual(["bo", "ana"]);
});

test("renaming a private player keeps them private", async () => {
  await ok("players set shy --private");
  await ok("players set shy --display-name Shy");
  expect(await json("players show shy")).toMatchObject({ display_name: "Shy", private: true });
  expect(await json("players set shy --public")).toMatchObject({ display_name: "Shy", private: false });
});

test("the demo plays until it is stopped, and leaves a real board alone", async () => {
  const demo = start("demo --players 30");
  await expect
    .poll(async () => (await cli("top demo")).stdout, { timeout: 20_000 })
    .toMatch(/players 30\n[\s\S]*Swift Otter/);
  const watcher = start("watch demo --json --limit 30");
  await expect.poll(() => new Set(watcher.output.stdout.split("\n")).size, { timeout: 20_000 }).toBeGreaterThan(2);
  for (const { child, ended } of [watcher, demo]) {
    child.kill("SIGINT");
    expect((await ended).status).toBe(0);
  }
  await ok("boards create real");
  expect((await cli("demo real")).stderr).toContain("is not a demo");
  expect(await standings("real")).toEqual([]);
});

test("merges a guest into an account, after a dry run", async () => {
  await ok("boards create linked --operator sum");
  await ok("submit-match linked guest=5 wren=7");
  expect(await ok("players merge guest wren --reason linked --dry-run")).toMatch(/linked\.1 +#2 5 +#1 7 +#1 12/);
  expect(await json("players merge guest wren --reason linked")).toMatchObject({ status: "merged" });
  expect(await standings("linked")).toEqual([["wren", 12]]);
});
