// The engine writes on this thread while another reads its memory. Ranges are tiny, versions expire at once, and freed
// memory is poisoned, so a reader that is let into reused memory, or sees half a commit, gives a wrong answer.
import { once } from "node:events";
import { MessageChannel, Worker } from "node:worker_threads";
import { expect, test } from "vitest";
import { EngineChannel } from "../../src/server/channel/engine-channel.ts";
import { openNode } from "../support/engine.ts";
import { scoreAt } from "../support/reading-thread.mjs";

const PLAYERS = 200;
const VERSIONS = 1200;

test("a second thread reads whole versions while the writer reuses memory", async () => {
  const node = await openNode({ keptVersionBytes: 0, time: { now: Date.now() } });
  await node.board("arena", { operator: "latest" });
  const [main, slabs] = [new MessageChannel(), new MessageChannel()];
  const acknowledged = new BigInt64Array(new SharedArrayBuffer(8));
  const end = new EngineChannel(node.service, {
    port: main.port1,
    slabPort: slabs.port1,
    acknowledged,
  });
  const { pool } = node.engine.context.home;
  pool.onSlab = (slab) => end.postSlab(slab);

  const channel = { port: main.port2, slabPort: slabs.port2, acknowledged };
  const workerData = { channel, players: PLAYERS, versions: VERSIONS };
  const worker = new Worker(new URL("../support/reading-thread.mjs", import.meta.url), {
    workerData,
    transferList: [channel.port, channel.slabPort],
  });
  await once(worker, "message");
  const finished = once(worker, "message");

  for (let version = 1; version <= VERSIONS; version++) {
    const events = Array.from({ length: PLAYERS / 4 }, (_, i) => {
      const player = i * 4 + (version % 4);
      const { score, metadata } = scoreAt(player, version)!;
      const playerId = `p${`${player}`.padStart(3, "0")}`;
      return { playerId, eventId: `${version}`, score, completedAt: version, extras: { metadata } };
    });
    await Promise.race([node.engine.writer.submit("arena", events, { writer: "test" }), finished]);
  }
  const [versionsRead] = await finished;
  await worker.terminate();
  expect(versionsRead).toBeGreaterThan(10);
  // Memory really was reused: all those versions together took far more than this.
  node.engine.context.home.publisher.flush();
  expect(pool.usedBytes).toBeLessThan(1_000_000);
});
