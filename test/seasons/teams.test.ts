// Teams in revisions: what a correction changes, and what `verify` notices.
import { afterEach, expect, test, vi } from "vitest";
import { TeamTotal } from "../../src/index/groups/team-total.ts";
import { openNode } from "../support/engine.ts";
import { revise } from "../support/revisions.ts";
import { admin, audit, ban, closeNow, parseLines, play, sha256 } from "../support/seasons.ts";

const TEAMS = { segment: "clan", best: 2 };
afterEach(() => void vi.restoreAllMocks());

async function war() {
  const node = await openNode();
  await node.board("war", { segments: ["clan"], teams: TEAMS });
  await play(node, "war", { cheat: 900, ana: 30, bo: 20 }, { segments: { clan: "owls" } });
  await play(node, "war", { cy: 40, di: 35 }, { segments: { clan: "foxes" } });
  return node;
}

test("a cheater found after the close changes the teams' revision, and leaves the first as it was", async () => {
  const node = await war();
  const [first] = (await closeNow(node, "war.1")).snapshots;
  const second = await revise(node, "war.1", [ban("cheat")]);
  const shown: string[][] = [];
  for (const { revision, teams_sha256 } of [first, second]) {
    const { text } = await node.call("GET", admin("war.1", `/snapshots/${revision}/teams`));
    expect(sha256(text)).toBe(teams_sha256);
    shown.push(parseLines(text).map((team) => `${team.rank} ${team.team_id} ${team.score} ${team.members}`));
  }
  expect(shown).toEqual([
    ["1 owls 930 3", "2 foxes 75 2"],
    ["1 foxes 75 2", "2 owls 50 2"],
  ]);
  expect(await audit(node, "war.1")).toMatchObject({ ok: true });
});

test("verify notices a revision that was frozen with a wrong teams hash", async () => {
  const node = await war();
  const { writer } = node.engine;
  const annotate = writer.annotate.bind(writer);
  vi.spyOn(writer, "annotate").mockImplementation((board, entry, make: any) =>
    annotate(board, entry, (season) => {
      const made = make(season);
      return made?.note.type === "freeze" ? { ...made, note: { ...made.note, teamsSha256: sha256("") } } : made;
    }),
  );
  await closeNow(node, "war.1");
  const differences = [expect.stringContaining(`revision 1 was frozen with the teams' hash ${sha256("")}`)];
  expect(await audit(node, "war.1")).toMatchObject({ ok: false, differences });
});

test("a fault in the running totals, which a replay would repeat, fails verify and blocks the freeze", async () => {
  vi.spyOn(TeamTotal.prototype, "remove").mockImplementation(() => {});
  const node = await war();
  await play(node, "war", { cy: 41 });
  const fault = "in segment clan:foxes, the team has 116 (2 members";
  const { ok, differences } = await audit(node, "war.1");
  expect([ok, differences[0]]).toEqual([false, expect.stringContaining(fault)]);
  expect(await closeNow(node, "war.1")).toMatchObject({ status: "CLOSING", mismatch: expect.stringContaining(fault) });
});

test("teams lock with the first score, except for their brackets", async () => {
  const node = await war();
  const patch = (teams, query = "") => node.call("PATCH", `/admin/v1/boards/war${query}`, { teams });
  for (const teams of [{ best: 3 }, { min_members: 2 }, null])
    expect((await patch(teams)).body.code).toBe("rules_locked");
  const brackets = [{ name: "winners", max_rank: 1 }];
  expect((await patch({ brackets })).body.teams).toEqual({ ...TEAMS, brackets });
  await patch({ best: 1 }, "?from=next");
  await closeNow(node, "war.1");
  await play(node, "war", { ana: 5, bo: 7 }, { segments: { clan: "owls" } });
  const scoreIn = async (season) => (await node.ok("GET", `/v1/seasons/${season}/teams/owls/rank`)).score;
  expect([await scoreIn("war.1"), await scoreIn("war.2")]).toEqual([930, 7]);
});

test("verify goes through more values than one page of them", async () => {
  const node = await openNode();
  await node.board("war", { segments: ["clan"], teams: TEAMS });
  await node.apply(
    "war",
    Array.from({ length: 401 }, (_, i) => node.event("e", `p${i}`, i % 7, 0, { segments: { clan: `c${i % 400}` } })),
  );
  expect(await audit(node, "war.1")).toMatchObject({ ok: true });
});
