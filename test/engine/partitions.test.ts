// A partitioned board must read exactly like its unpartitioned twin.
import { expect, test } from "vitest";
import { openNode } from "../support/engine.ts";
import { random } from "../support/naive.ts";

const PLAYERS = 90;
const CASES = [
  { partitions: 2, ties: "shared", operator: "best", order: "desc" },
  { partitions: 5, ties: "earliest", operator: "latest", order: "asc" },
  { partitions: 16, ties: "shared", operator: "sum", order: "desc" },
  { partitions: 64, ties: "earliest", operator: "best", order: "desc" },
];

test.each(CASES)("$partitions partitions, $ties ties, $operator, $order", async ({ partitions, ...settings }) => {
  const next = random(partitions);
  const node = await openNode();
  // A second writer on the same ledger, so that commits and manifests race.
  const other = await openNode({ store: node.store, time: node.time });
  await node.board("twin", { ...settings, segments: ["region"] });
  await node.board("split", { ...settings, segments: ["region"], partitions });
  await other.engine.context.catalog.refresh();

  const get = (board, path) => node.ok("GET", `/v1/seasons/${board}/${path}`);
  async function pages(board, query) {
    const top = "leaderboard/top?limit=7";
    const all = [await get(board, top + query)];
    for (const way of ["next_cursor", "prev_cursor"])
      while (all.at(-1)[way]) all.push(await get(board, `${top}&cursor=${all.at(-1)[way]}`));
    return all;
  }
  async function views(board) {
    const ids = (await node.top(board)).map((entry) => entry.player_id);
    const asked = ids.filter((_, i) => i % 9 === 0 || i === ids.length - 1);
    const answers = [
      ...(await pages(board, "")),
      ...(await pages(board, "&segment=region:EU")),
      await get(board, "leaderboard/top?limit=5&offset=31"),
      ...(await Promise.all(asked.map((id) => get(board, `players/${id}/neighbors?radius=4`)))),
      ...(await Promise.all(asked.map((id) => get(board, `players/${id}/rank`)))),
      await node.ok("POST", `/v1/seasons/${board}/ranks`, { player_ids: ["nobody", ...ids] }),
      await node.ok("POST", `/v1/seasons/${board}/players/${ids[3]}/friends`, { friend_ids: asked }),
    ];
    return answers.map(({ entries, total_players, rank, percentile }) => ({
      entries,
      total_players,
      rank,
      percentile,
    }));
  }

  for (let round = 0; round < 3; round++) {
    const batches = [0, 1, 2].map((batch) =>
      Array.from({ length: 40 }, (_, i) => {
        const segments = { region: ["EU", "NA"][next(2)] };
        return node.event(`${round}-${batch}-${i}`, `p${next(PLAYERS)}`, next(6), -next(5), { segments });
      }),
    );
    await Promise.all(batches.slice(1).map((events, i) => [other, node][i].apply("split", events)));
    await node.apply("split", batches[0]);
    await node.apply("twin", batches.flat());
    const ban = { adjustment_id: `ban${round}`, kind: "ban", player_id: `p${next(PLAYERS)}`, reason: "test" };
    for (const board of ["twin", "split"]) await node.adjust(board, [ban]);

    const expected = await views("twin");
    expect(expected[0].total_players).toBeGreaterThan(50);
    expect(await views("split")).toEqual(expected);
  }
});

test("a commit that no manifest names is in no version, until the next writer includes it", async () => {
  const node = await openNode();
  await node.board("split", { partitions: 2, operator: "sum" });
  const { stream } = (await node.engine.season("split")).season.entry;
  const { ledger } = node.store;
  const append = ledger.append.bind(ledger);
  ledger.append = async (appends) => {
    if (appends.some((one) => one.stream === stream)) throw new Error("the writer dies here");
    return append(appends);
  };
  const sent = node.event("e1", "ana", 7);
  expect((await node.call("POST", "/internal/v1/seasons/split/scores:apply", sent)).status).toBe(500);
  ledger.append = append;

  const successor = await openNode({ store: node.store, time: node.time });
  expect(await successor.top("split")).toEqual([]);
  expect(await successor.apply("split", [sent])).toMatchObject([{ status: "duplicate", leaderboard_version: 1 }]);
  expect(await successor.top("split")).toMatchObject([{ player_id: "ana", score: 7 }]);
});

test("a revert that was routed before its target came does not put the player in a second partition", async () => {
  const node = await openNode();
  await node.board("split", { partitions: 8 });
  const { writer } = node.engine;
  const { dispatch } = writer;
  for (const player_id of ["ana", "ben", "cy"]) {
    const target = { adjustment_id: player_id, kind: "set", player_id, score: 5, reason: "test" };
    writer.dispatch = async (...routed) => {
      writer.dispatch = dispatch;
      await node.adjust("split", [target]);
      return dispatch(...routed);
    };
    const revert = { adjustment_id: `undo-${player_id}`, kind: "revert", target_id: player_id, reason: "test" };
    await node.adjust("split", [revert]);
    await node.adjust("split", [revert]);
  }
  expect(await node.top("split")).toEqual([]);
  expect((await node.engine.season("split")).season.playerCount).toBe(3);
});
