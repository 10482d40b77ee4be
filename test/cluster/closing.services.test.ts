import { expect, test } from "vitest";
import { applyPath, insist, useTwoNodes } from "../support/cluster.ts";
import { admin, audit, parseLines, sha256, standings } from "../support/seasons.ts";
import { event, until } from "../support/server.ts";

const { nodes } = useTwoNodes();

test.each([1, 4])("a season of %i partitions freezes with every result that raced its close", async (partitions) => {
  const [board, season] = [`race-${partitions}`, `race-${partitions}.1`];
  await nodes[0].board(board, { operator: "sum", partitions, auto_approve: true, carry_over: true });
  const completed_at = new Date().toISOString();
  let counted = 0;
  const writeUntilLate = async (node) => {
    for (let late = false; !late; ) {
      const events = Array.from({ length: 8 }, (_, i) => event(`p${i}`, 1, { completed_at }));
      const { results } = await insist(node, "POST", applyPath(season), { events });
      counted += results.filter(({ status }) => status === "applied").length;
      late = results.every(({ status }) => status === "late");
    }
  };
  const writing = Promise.all([...nodes, ...nodes].map(writeUntilLate));
  await until("some results", () => counted > 100);
  await Promise.all(nodes.map((node) => insist(node, "POST", admin(season, "/close"), { grace_seconds: 0.2 })));
  await writing;

  const total = (entries) => entries.reduce((sum, { score }) => sum + score, 0);
  for (const node of nodes) {
    await until("the approval", async () => (await node.ok("GET", admin(season))).status === "FINAL");
    const text = await standings(node, season, 1);
    expect(total(parseLines(text))).toBe(counted);
    expect((await node.ok("GET", admin(season))).snapshots).toMatchObject([{ sha256: sha256(text) }]);
    await until("the carry-over", async () => total(await node.entries(board)) === counted);
  }
  for (const kind of ["verify", "rebuild"]) {
    expect(await audit(nodes[1], season, kind)).toMatchObject({ ok: true, differences: [] });
  }
});
