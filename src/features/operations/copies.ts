/** Who holds what under `--copies`, for the status page and the metrics. */
import type { Status } from "../../contract/api/status.ts";
import { type Engine, PRELOAD, type Season, within } from "../../engine/index.ts";
import { isFrozen } from "../../rules/seasons/lifecycle.ts";
import { boardOf, labelOf } from "../../rules/seasons/season-id.ts";
import type { CopiesReport, Placement } from "../placement.ts";

const NODE_WAIT_MS = 1000;

type Copies = NonNullable<Status["copies"]>;

/** `limit` bounds the list of seasons. A node that does not answer in time is shown without its bytes. */
export async function copiesOf(engine: Engine, placement: Placement, limit: number): Promise<Copies | undefined> {
  const [report, { peers }] = [placement.copies?.(), placement];
  if (!report || !peers) return undefined;
  const nodes = Array.from(report.shares, async ([node, share]) => {
    const asked = peers.ask(node, "memoryInUse", {}) as Promise<Status["memory"]>;
    const memory = await within(NODE_WAIT_MS, asked, "").catch(() => undefined);
    return { node, share, index_bytes: memory?.index_bytes ?? null, resident_bytes: memory?.resident_bytes ?? null };
  });
  return { wanted: report.wanted, nodes: await Promise.all(nodes), seasons: await largeSeasons(engine, report, limit) };
}

/** The seasons that their holders keep loaded, whether or not this node is one of them. */
async function largeSeasons(
  { boards, context }: Engine,
  report: CopiesReport,
  limit: number,
): Promise<Copies["seasons"]> {
  const seasons: Copies["seasons"] = [];
  for await (const page of context.catalog.pages(PRELOAD)) {
    for (const { key: season_id } of page) {
      const board = boards.entries.get(boardOf(season_id)) && (await boards.get(boardOf(season_id)));
      const entry = board?.named(labelOf(season_id) as string);
      if (!entry || isFrozen(entry.life)) continue;
      const partitions = Array.from({ length: entry.rules.partitions }, (_, partition) => {
        const holders = report.holdersOf(entry.boardId, partition);
        return { partition, holders, short: holders.length < report.wanted };
      });
      if (seasons.push({ season_id, partitions }) === limit) return seasons;
    }
  }
  return seasons;
}

/** The ranked players of the partitions that this node has. */
export function rankedHere(season: Season): number {
  const hold = season.hold();
  const total = season.held.reduce((sum, { number }) => sum + hold.part(number).total, 0);
  hold.release();
  return total;
}
