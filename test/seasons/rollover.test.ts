import { describe, expect, test, vi } from "vitest";
import { writeCheckpoint } from "../../src/engine/ledger/checkpoint.ts";
import { proveStandings } from "../../src/features/closing/proof.ts";
import { openNode } from "../support/engine.ts";
import { plant } from "../support/planting.ts";
import { admin, audit, MINUTE, parseLines, pass, play, sha256, standings } from "../support/seasons.ts";

const DAY = 24 * 60 * MINUTE;
const restart = (node) => openNode({ store: node.store, time: node.time });

describe.each([1, 3])("a season of %i partitions that is not in memory when it ends", (partitions) => {
  async function daily() {
    const node = await openNode();
    await node.board("arena", { partitions, schedule: { every: "day" }, grace_seconds: 0, auto_approve: true });
    await play(node, "arena", { ash: 3, birch: 7, cedar: 7, elm: 1, fir: 9, oak: 4 });
    const { season } = await node.engine.season("arena");
    return { node, season, id: season.seasonId };
  }

  function plantWrongScore(season) {
    plant({ season, partition: season.partitions.find(({ index }) => index.playerCount > 0) }, { score: [5000] });
  }

  test("is closed, frozen and approved from one replay of its ledger", async () => {
    const { node, season, id } = await daily();
    const truth = await node.top(id);
    const restarted = await restart(node);
    const rows = vi.spyOn(node.store.ledger, "rows");
    node.time.now += DAY;
    for (const chore of restarted.service.chores) if (chore.name.startsWith("close")) await chore.run();
    expect(rows.mock.calls.filter(([stream, from]) => stream === season.entry.stream && from === 0)).toHaveLength(1);
    const { snapshots } = await restarted.ok("GET", admin(id));
    const lines = await standings(restarted, id, 1);
    expect(parseLines(lines)).toEqual(truth);
    expect(snapshots).toMatchObject([{ sha256: sha256(lines), approved: true }]);
    expect(await audit(restarted, id)).toMatchObject({ ok: true });
  });

  test("is still compared with its ledger if it came from a checkpoint", async () => {
    const { node, season, id } = await daily();
    plantWrongScore(season);
    await writeCheckpoint(node.store, season);
    const restarted = await restart(node);
    await pass(restarted, DAY);
    expect(await restarted.ok("GET", admin(id))).toMatchObject({ snapshots: [], mismatch: expect.any(String) });
  });

  test("is still compared with its ledger if it has taken a write since it was loaded", async () => {
    const node = await restart((await daily()).node);
    await play(node, "arena", { yew: 2 });
    const { board, season } = await node.engine.season("arena");
    plantWrongScore(season);
    const proving = proveStandings(node.engine, board, season.entry, new AbortController().signal, true);
    await expect(proving).rejects.toThrow(/the live index.* the ledger/);
  });
});
