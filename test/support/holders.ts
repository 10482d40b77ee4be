// Nodes on this thread that hold two of four partitions each, as under `--copies 2`. All that they ask of each other goes through JSON.
import { catchUp } from "../../src/engine/ledger/replay.ts";
import { openMemoryStore } from "../../src/store/open.ts";
import { openNode, START, type TestNode } from "./engine.ts";

const IDS = ["n0", "n1", "n2", "n3"];
const overJson = (value) => JSON.parse(JSON.stringify({ value })).value;

/** The writer comes first. The first node looks after every board. */
export const holdersOf = (partition: number) => [IDS[partition % 4], IDS[(partition + 1) % 4]];

export async function openHolders(options = {}) {
  const store = Object.assign(await openMemoryStore(), { shared: true });
  const time = { now: START };
  const nodes: TestNode[] = [];
  /** Each partition that a node was seen to have, though it belongs on others. */
  const strays = new Set<string>();
  const reach = async (id) => {
    const node = nodes[IDS.indexOf(id)];
    await node.engine.context.catalog.refresh();
    return node;
  };
  const call = async (id, request) => overJson(await (await reach(id)).engine.holderService.answer(overJson(request)));

  for (const self of IDS) {
    const ask = async (id, operation, input) =>
      overJson(await (await reach(id)).service.callHere(operation, overJson(input), { name: "cluster" }));
    const owns = async () => self === IDS[0];
    const placement = { ownsBoard: owns, ownsChore: owns, peers: { self, ids: () => IDS, ask } };
    const node = await openNode({ store, time, placement, ...options });
    const { engine } = node;
    const holdsHere = (_, partition) => holdersOf(partition).includes(self);
    engine.spreadOver({
      self,
      copies: 2,
      nodes: () => IDS,
      of: (_, partition) => holdersOf(partition),
      holdsHere,
      belongsHere: holdsHere,
      writesHere: (_, partition) => holdersOf(partition)[0] === self,
      call,
      // Reads go to the copy that does not write.
      ask: (_, partitions, request) =>
        Promise.all(
          partitions.map(async (one) => ({ partitions: [one], value: await call(holdersOf(one)[1], request([one])) })),
        ),
    } as any);
    engine.writer.dispatch = async (board, season, partition, work) => {
      const writer = (await reach(holdersOf(partition)[0])).engine;
      const outcomes = await writer.writer.dispatchHere(await writer.boards.get(board.name), season, partition, work);
      await follow();
      return outcomes;
    };
    nodes.push(node);
  }

  /** Does what each node's follower would, and notes the strays. */
  async function follow() {
    for (const [i, { engine }] of nodes.entries()) {
      const { catalog, loadedSeasons, spread } = engine.context;
      await catalog.refresh();
      for (const season of [...loadedSeasons.allParts()]) {
        await catchUp(store.ledger, season);
        for (const { number } of season.held)
          if (!holdersOf(number).includes(IDS[i])) strays.add(`${IDS[i]} has ${number} of ${season.seasonId}`);
      }
      for (const stream of [...spread.streams()]) await spread.peek(stream)?.refresh();
    }
  }

  return { nodes, time, store, strays, follow };
}
