import { expect, test } from "vitest";
import { useCli } from "../support/cli.ts";
import { event, startServer, until } from "../support/server.ts";
import { ban, bulk, ended, id, revert, startBulk } from "./moderator.ts";

const { ok, json, cli, standings, client } = useCli();

test("a moderator corrects a board from the command line", async () => {
  await client().call("putBoard", { params: { board: "arena" }, body: { segments: ["region"], review_above: 1000 } });
  const events = [
    event("ana", 900, { event_id: "a1", match_id: "m1" }),
    event("bo", 800),
    event("cy", 5000, { event_id: "c1" }),
  ];
  await client().call("applyScores", { params: { season: "arena" }, body: { events } });
  const adjust = async (line) => (await json(`adjust ${line} --reason`, "a reason")).status;

  expect(await ok("reviews arena")).toMatch(/cy +c1 +held/);
  expect(await adjust("admit arena cy c1")).toBe("applied");
  expect(await adjust("set arena bo 0 --adjustment-id refund")).toBe("applied");
  expect(await adjust("move arena bo --segment region:NA")).toBe("applied");
  expect(await adjust("void arena cy c1")).toBe("applied");
  expect(await standings("arena")).toEqual([
    ["ana", 900],
    ["bo", 0],
  ]);
  expect(await adjust("revert arena refund")).toBe("applied");
  expect(await ok("history arena bo")).toMatch(/revert.*move.*set.*refund.*event/s);

  await ok("rules set speed shadow");
  expect(await ok("rules list")).toMatch(/speed +shadow/);
  expect(await adjust("ban arena ana --rule-version speed")).toBe("shadow");
  await ok("rules set speed live");
  expect([await adjust("ban arena ana --rule-version speed"), await adjust("ban arena bo")]).toEqual([
    "applied",
    "applied",
  ]);
  expect(await adjust("unban arena bo")).toBe("applied");
  expect((await json("adjust list arena --rule-version speed")).adjustments).toHaveLength(2);

  expect(await ok("bulk revert arena speed --reason wrong --dry-run")).toMatch(/ana .*900 .*1/);
  expect(await standings("arena")).toEqual([["bo", 800]]);
  const job = await json("bulk revert arena speed --reason wrong");
  expect(await standings("arena")).toEqual([
    ["ana", 900],
    ["bo", 800],
  ]);
  expect(await ok("jobs list")).toContain(job.job_id);
  expect(await json(`jobs show ${job.job_id}`)).toEqual(job);
  expect((await json("bulk admit-late arena --reason outage")).result).toEqual({ records: 0, players: 0 });
  await ok("bulk void arena --match-id m1 --reason bug");
  expect(await standings("arena")).toEqual([["bo", 800]]);
  expect(await cli("adjust revert arena nothing --reason why")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('no adjustment "nothing"'),
  });
});

test("a key that is limited to a board sees its jobs alone, and cannot lift a ban on the others", async () => {
  const server = await startServer();
  for (const board of ["mine", "theirs"]) await server.board(board);
  const { key } = await server.ok("POST", "/admin/v1/keys", { name: "local", roles: ["moderate"], boards: ["mine"] });
  const status = async (method, path, body?) => (await server.call(method, `/internal/v1/${path}`, body, key)).status;
  const [mine, theirs] = await Promise.all(
    ["mine", "theirs"].map((board) => bulk(server, board, { action: "admit_late" })),
  );
  expect((await server.ok("GET", "/internal/v1/jobs", undefined, key)).jobs).toEqual([mine]);
  expect([await status("GET", `jobs/${mine.job_id}`), await status("GET", `jobs/${theirs.job_id}`)]).toEqual([
    200, 404,
  ]);

  const adjustments = [ban("x", { ...id("wide"), scope: "all", rule_version: "r" }), ban("y", id("local"))];
  await server.ok("POST", "/internal/v1/seasons/mine/adjustments", { adjustments });
  expect(await status("POST", "seasons/mine/adjustments", revert("wide"))).toBe(403);
  expect(
    await status("POST", "seasons/mine/bulk", { bulk_id: "b", action: "revert", rule_version: "r", reason: "test" }),
  ).toBe(403);
  expect(await status("POST", "seasons/mine/adjustments", revert("local"))).toBe(200);
});

test("undoing wrong bans lets other writes through, and survives kill -9", async () => {
  const first = await startServer();
  await first.board("b");
  for (const half of [0, 1]) {
    const players = Array.from({ length: 10_000 }, (_, i) => `p${half}-${i}`);
    await first.apply(
      "b",
      players.map((player) => event(player, 1)),
    );
    await first.ok("POST", "/internal/v1/seasons/b/adjustments", {
      adjustments: players.map((player) => ban(player, { rule_version: "r" })),
    });
  }
  const job = await startBulk(first, "b", { action: "revert", rule_version: "r" });
  const read = () => first.ok("GET", `/internal/v1/jobs/${job.job_id}`);
  await until("some progress", async () => (await read()).progress.done > 0);
  await first.apply("b", [event("bystander", 2)]);
  expect((await read()).state).toBe("running");
  await first.stop();

  const second = await startServer({ data: first.data });
  expect((await ended(second, job)).result).toEqual({ records: 20_000, players: 20_000 });
  expect((await second.ok("GET", "/v1/seasons/b/leaderboard/top")).total_players).toBe(20_001);
});
