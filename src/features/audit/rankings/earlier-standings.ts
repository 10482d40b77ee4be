/**
 * The standings of an earlier version, without building it: those of a proved version, with the players who have changed
 * since taken out, and put back as the ledger had them.
 */
import { type Context, type Hold, type Position, positionAt, streamCommits } from "../../../engine/index.ts";
import { SeasonView } from "../../../index/query/season-view.ts";
import type { Entry } from "../../../index/query/view.ts";
import { hashStandings, mergedPages, rankedPages } from "../../standings/standings.ts";
import type { Tick } from "../mismatch.ts";
import { entryOf, recordedPlayers } from "./recorded-players.ts";

/** A changed player takes about ten times the room here that they take in an index. */
const MOST_CHANGED_SHARE = 0.01;
const FEW_CHANGED = 10_000;

/** `now` is the position of the held version. Undefined if so many have changed that a copy takes less memory. */
export async function hashEarlierStandings(
  context: Context,
  hold: Hold,
  now: Position,
  version: number,
  tick: Tick,
): Promise<{ sha256: string; totalPlayers: number } | undefined> {
  const { entry, rules, partitions, pacer } = hold.season;
  const then = await positionAt(context.ledger, entry, version, now);
  const mostChanged = Math.max(FEW_CHANGED, hold.view().total * MOST_CHANGED_SHARE);
  const changed = new Set<number>();
  const restored: Entry[] = [];
  const pause = pacer.start();
  for (const { number, stream, index } of partitions) {
    const players = new Set<number>();
    const [start, end] = [then.partitions[number], now.partitions[number].records];
    for await (const { records } of streamCommits(context.ledger, stream, start, end)) {
      for (const { player, after } of records) if (after) players.add(player);
      if (changed.size + players.size > mostChanged) return undefined;
      await pause();
    }
    const recorded = await recordedPlayers(context, hold, number, players, start.records, tick);
    hold.view();
    const view = new SeasonView(index.shape, hold.version.addresses[number]);
    for (const [player, was] of recorded) {
      changed.add(player * partitions.length + number);
      const old = entryOf(rules, { player, handle: view.handleOf(player) }, was);
      if (old) restored.push(old);
    }
  }
  const view = hold.view();
  restored.sort((a, b) => view.compare(a, b));
  let totalPlayers = restored.length;
  async function* unchanged(): AsyncGenerator<Entry[]> {
    for await (const page of rankedPages(hold)) {
      const kept = page.filter(({ player }) => !changed.has(player));
      totalPlayers += kept.length;
      yield kept;
      await tick();
    }
  }
  const sha256 = await hashStandings(hold, mergedPages(hold, [unchanged(), [restored].values()]));
  return { sha256, totalPlayers };
}
