import assert from "node:assert/strict";
import type { Client } from "../../src/client/index.ts";
import { LIMITS } from "../../src/contract/limits.ts";
import { secondsFor } from "../load/clock.ts";
import { atRate, unsampled } from "../load/loops.ts";
import { idText } from "../model/ids.ts";
import { playersIn } from "../model/standings.ts";
import { p99 } from "../report/row.ts";
import { exact } from "../report/wording.ts";
import type { Board } from "../sides/board.ts";
import { writes } from "../sides/http-writes.ts";
import type { Context, Findings } from "./scenario.ts";

const BANS = 40_000;
const WRITES_PER_SECOND = 10_000;
const RULE = "faulty-rule";

export async function* undoBans({ options, stage }: Context): Findings {
  const { server, board } = await stage();
  const count = Math.min(BANS, options.players >> 1);
  await ban(server.client, board, count);
  const writer = writes(board, { size: 100 });
  const revert = ["bulk", "revert", board.season, RULE, "--reason", "the rule was wrong"];
  const undoing = secondsFor(() => server.command(revert).succeeded());
  const written = await atRate(unsampled(writer), WRITES_PER_SECOND, undoing);
  await writer.verify();
  yield { name: `undoing ${exact(count)} bans with one command`, unit: "s", value: await undoing };
  yield p99(`write meanwhile, at ${exact(WRITES_PER_SECOND)}/s`, written.latenciesMs);
}

async function ban(client: Client, { season, standings }: Board, count: number): Promise<void> {
  for (let from = 0; from < count; from += LIMITS.batchAdjustments) {
    const adjustments = playersIn({ from, to: Math.min(count, from + LIMITS.batchAdjustments) }).map((player) => ({
      kind: "ban" as const,
      adjustment_id: `ban-${player}`,
      player_id: idText(standings.workload.playerIds, player),
      reason: "looked like cheating",
      rule_version: RULE,
    }));
    await client.call("adjust", { params: { season }, body: { adjustments } });
  }
  const { total_players } = await client.top(season, { limit: 1 });
  assert.equal(total_players, standings.players - count, "wrong answer: the bans did not take their players off");
}
