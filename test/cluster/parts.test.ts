// A season that is held in part, beside a node that holds all of it.
import { expect, test } from "vitest";
import { writeCheckpoint } from "../../src/engine/ledger/checkpoint.ts";
import { buildSeason, catchUp } from "../../src/engine/ledger/replay.ts";
import { openNode } from "../support/engine.ts";

const listed = (view) => view.slice(0, 1000).map(({ playerId, score }) => [playerId, score]);

async function openBoth() {
  const writer = await openNode();
  await writer.board("arena", { partitions: 4, operator: "sum" });
  let rounds = 0;
  const play = () => {
    rounds++;
    return writer.apply(
      "arena",
      Array.from({ length: 60 }, (_, n) => writer.event(`e${rounds}`, `p${n}`, (n * rounds) % 7)),
    );
  };
  await play();
  const { season: whole } = await writer.engine.season("arena");
  const { engine } = await openNode({ store: Object.assign(writer.store, { shared: true }), time: writer.time });
  engine.spreadOver({ belongsHere: () => true } as any);
  const board = await engine.boards.get("arena");
  return { engine, context: engine.context, board, entry: board.seasons[0], whole, play };
}

test("it refuses what needs the other partitions, and serves a new one only from the version at which that came", async () => {
  const { engine, context, board, entry, whole, play } = await openBoth();
  const season = await board.loadPart(entry, [1]);
  const first = season.version;
  for (const read of [
    () => season.view(),
    () => season.playerCount,
    () => season.newestEventAt,
    () => season.indexOf(0),
  ])
    expect(read).toThrow("only other nodes hold");
  await play();
  expect(await board.loadPart(entry, [2])).toBe(season);
  expect([season.version, season.records, context.loadedSeasons.peek(entry.stream)]).toEqual([
    whole.version,
    120,
    undefined,
  ]);

  const request = { kind: "questions", board: "arena", stream: entry.stream, version: first, keep: false } as const;
  const ask = (partition) => engine.holderService.answer({ ...request, partitions: [partition], questions: [] });
  await ask(1);
  await expect(ask(2)).rejects.toMatchObject({ code: "version_expired" });
  expect(listed((await board.load(entry)).view())).toEqual(listed(whole.view()));
});

test("a catch-up that is under way takes in a partition that joins, and leaves out one that goes", async () => {
  const { context, board, entry, whole, play } = await openBoth();
  const season = await board.loadPart(entry, [0, 1]);
  const joining = await buildSeason(context, entry, season.seed, { fromCheckpoint: false, partitions: [2, 3] });
  await play();
  const inspect = async () => {
    if (joining.disposed) return;
    season.adopt(joining);
    await season.drop(0);
  };
  await catchUp(context.ledger, season, { inspect });
  for (const number of [1, 2, 3]) expect(listed(season.hold().part(number))).toEqual(listed(whole.hold().part(number)));
});

test("partitions load from checkpoints of their own, of different versions, and give all their memory back", async () => {
  const { context, board, entry, whole, play } = await openBoth();
  const empty = context.home.pool.usedBytes;
  for (const number of [3, 0]) {
    await writeCheckpoint(context.store, whole, whole.partitions[number]);
    await play();
  }
  const season = await board.load(entry);
  expect(listed(season.view())).toEqual(listed(whole.view()));
  const rounds = season.partitions.map(({ checkpointed, index }) => checkpointed / index.playerCount);
  expect(rounds).toEqual([2, 0, 0, 1]);
  await season.drop(3);
  await context.loadedSeasons.unload(entry.stream);
  context.home.publisher.flush();
  expect(context.home.pool.usedBytes).toBe(empty);
});
