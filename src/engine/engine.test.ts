import { expect, test } from "vitest";
import { openNode } from "../../test/support/engine.ts";

const places = (entries) => entries.map((entry) => `${entry.rank} ${entry.player_id} ${entry.score}`);

test.each([1, 3])(
  "of two writers on a season of %i partitions, one loses, catches up and decides again",
  async (partitions) => {
    const one = await openNode();
    await one.board("arena", { operator: "sum", partitions });
    const other = await openNode({ store: one.store, time: one.time });
    for (let round = 0; round < 5; round++) {
      const shared = one.event(`shared-${round}`, "ana", 10);
      const [a, b] = await Promise.all([
        one.apply("arena", [shared, one.event(`a-${round}`, "bo", 1)]),
        other.apply("arena", [shared, one.event(`b-${round}`, "bo", 2)]),
      ]);
      expect([a[0].status, b[0].status].sort()).toEqual(["applied", "duplicate"]);
      expect(a[0].leaderboard_version).toBe(b[0].leaderboard_version);
    }
    const third = await openNode({ store: one.store, time: one.time });
    expect(places(await third.top("arena"))).toEqual(["1 ana 50", "2 bo 15"]);
  },
);
