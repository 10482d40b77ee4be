import { createHash } from "node:crypto";
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { useCli } from "../support/cli.ts";
import { scratch, startServer } from "../support/server.ts";

const { cli, ok, json, file, standings } = useCli();
const ROWS = "event_id,player,score,match_id,region\ne1,x,90,m1,EU\ne2,ana,80,m1,EU\ne3,bo,70,m2,EU\n";

async function filled(board: string, ...flags: string[]) {
  await ok(`boards create ${board} --segments region`, ...flags);
  await ok(`import ${board}`, file("rows.csv", ROWS));
}
const order = async (season: string) => (await standings(season)).map(([player]) => player).join(" ");

test("makes every kind of adjustment", async () => {
  await filled("fix", "--review-above", "100");
  const after = async (adjustment: string) => {
    await ok(`adjust ${adjustment} --reason test`);
    return order("fix");
  };
  expect(await after("ban fix x")).toBe("ana bo");
  expect(await after("unban fix x")).toBe("x ana bo");
  expect(await after("set fix x 10 --adjustment-id low")).toBe("ana bo x");
  expect(await after("revert fix low")).toBe("x ana bo");
  expect(await after("void fix ana e2")).toBe("x bo");
  await after("move fix bo --segment region:NA");
  expect(await json("rank fix bo --segment region:NA")).toMatchObject({ rank: 1 });
  await after("move fix bo --segment region:");
  expect(await json("rank fix bo")).not.toHaveProperty("segments");
  await ok("submit fix bo 500 --event-id big");
  expect(await ok("reviews fix")).toMatch(/bo +big +held +500/);
  expect(await after("admit fix bo big")).toBe("bo x");
  expect((await json("adjust list fix --player-id bo")).adjustments.map((record: any) => record.kind)).toEqual([
    "admit",
    "move",
    "move",
  ]);
  expect(await ok("history fix ana")).toMatch(/VOIDED_BY\n.*void .*test\n.*event +applied +e2/);
});

test("a bulk action moves nobody in a dry run, and a shadow rule nobody at all", async () => {
  await filled("many");
  expect(await ok("bulk void many --match-id m1 --reason bug --dry-run")).toMatch(/records +2\n[\s\S]*ana +80/);
  expect(await order("many")).toBe("x ana bo");
  const job = await json("bulk void many --match-id m1 --reason bug");
  expect(await json(`jobs show ${job.job_id}`)).toMatchObject({ state: "done", result: { records: 2 } });
  expect(await ok("jobs list")).toContain(job.job_id);
  await ok("adjust ban many bo --reason speed --rule-version v1");
  expect(await order("many")).toBe("");
  await ok("bulk revert many v1 --reason wrong");
  await ok("rules set v1 shadow");
  expect(await ok("rules list")).toMatch(/v1 +shadow/);
  await ok("adjust ban many bo --reason speed --rule-version v1");
  expect(await order("many")).toBe("bo");
});

test("closes, pays, corrects and proves a season", async () => {
  await filled("cup", "--brackets", '[{"name":"gold","max_rank":1}]');
  await ok("seasons close cup --grace-seconds 0");
  await expect.poll(async () => (await json("seasons show cup.1")).status, { timeout: 20_000 }).toBe("FROZEN");
  const { snapshots } = await json("seasons approve cup.1 1");
  const hash = createHash("sha256").update(await ok("export cup.1 --revision 1 --format jsonl"));
  expect(hash.digest("hex")).toBe(snapshots[0].sha256);
  expect(await ok("rewards list cup.1 1")).toBe("rank,player_id,score,bracket\n1,x,90,gold\n");
  await ok("adjust ban cup.1 x --reason aimbot");
  expect(await json("submit cup.1 cy 5 --completed-at 2024-01-01")).toMatchObject({ status: "late" });
  await ok("bulk admit-late cup.1 --reason outage");
  expect(await json("seasons snapshot cup.1")).toMatchObject({ revision: 2, total_players: 3 });
  await ok("seasons approve cup.1 2");
  expect((await ok("rewards diff cup.1 1 2")).split("\n").sort()).toEqual([
    "",
    "ana,,gold,2,1",
    "player_id,old_bracket,new_bracket,old_rank,new_rank",
    "x,gold,,1,",
  ]);
  expect(await json("rewards show cup.1 2 ana")).toMatchObject({ bracket: "gold" });
  expect(await ok("verify cup.1")).toMatch(/ok +true/);
  expect(await ok("seasons list cup")).toMatch(/cup\.2 +OPEN.*\ncup\.1 +FINAL/);
  await ok("seasons pointer cup cup.1");
  expect(await order("cup")).toBe("ana bo cy");
});

test("exports a past version, and rebuilds the present one", async () => {
  await filled("past");
  const before = await ok("export past");
  const { leaderboard_version } = await json("top past");
  const at = new Date().toISOString();
  await ok("submit past bo 99");
  expect(await ok(`export past.1 --version ${leaderboard_version}`)).toBe(before);
  expect(await ok(`export past.1 --at ${at}`)).toBe(before);
  expect(await json("rebuild past")).toMatchObject({ result: { ok: true } });
  expect(await order("past")).toBe("bo x ana");
});

test("manages webhooks", async () => {
  const { id, secret } = await json("webhooks create https://example.com/hook --events season.final --boards unused");
  expect(await ok("webhooks list")).toContain(id);
  expect(await ok("webhooks list")).not.toContain(secret);
  expect(await ok(`webhooks deliveries ${id}`)).toBe("no deliveries\n");
  await ok(`webhooks delete ${id}`);
  expect(await ok("webhooks list")).toBe("no webhooks\n");
});

test("erases a player only when told twice", async () => {
  await ok("boards create gone");
  await ok("submit gone leaver 1");
  expect((await cli("players erase leaver")).status).toBe(1);
  expect(await order("gone")).toBe("leaver");
  await ok("players erase leaver --yes");
  expect(await order("gone")).toBe("");
});

test("exports a player, lists their seasons, and erases those in a file", async () => {
  await ok("boards create left");
  for (const player of ["first-out", "second-out", "stays"]) await ok(`submit left ${player} 1`);
  expect(await ok("players seasons first-out")).toContain("left.1");
  expect(await ok("players export first-out")).toMatch(/^{"kind":"standing".*\n{"kind":"event".*\n?$/);
  const list = join(scratch(), "leavers.txt");
  writeFileSync(list, `first-out\n${"x".repeat(129)}\n`);
  expect(await cli(`players erase-many ${list} --yes`)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("line 2"),
  });
  writeFileSync(list, "first-out\r\n\r\nsecond-out\r\n");
  expect((await cli(`players erase-many ${list}`)).status).toBe(1);
  expect(await ok(`players erase-many ${list} --yes`)).toMatch(/players +2/);
  expect(await order("left")).toBe("stays");
});

test("shows the status, and saves a backup that restores and that only its owner can read", async () => {
  await filled("saved");
  expect(await ok("status")).toMatch(/database +sqlite[\s\S]*saved\.1/);
  const backup = file("backup", "");
  await ok("backup", backup);
  expect(statSync(backup).mode & 0o077).toBe(0);
  const data = scratch();
  await ok("restore", backup, "--data", data);
  expect((await (await startServer({ data })).cli("export", "saved")).stdout).toBe(await ok("export saved"));
});
