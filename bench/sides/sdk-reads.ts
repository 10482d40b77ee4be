import type { Client } from "../../src/client/index.ts";
import type { Side } from "../load/compare.ts";
import { Audit } from "../model/audit.ts";
import { idText } from "../model/ids.ts";
import type { Board } from "./board.ts";

const CONCURRENT_CALLS = 1000;

/** Single rank() calls. The SDK has sockets of its own, so the connections only count the callers. */
export function sdkRanks({ name, port, pids, season, standings }: Board, client: Client): Side {
  const audit = new Audit(standings);
  async function send(_: unknown, sampled: boolean): Promise<void> {
    const player = standings.anyPlayer();
    const answer = await client.rank(season, idText(standings.workload.playerIds, player));
    if (!answer) throw new Error("wrong answer: a player has no rank");
    if (sampled) audit.add({ kind: "ranks", players: [player] }, { ...answer, entries: [answer] });
  }
  return { name, port, pids, connections: CONCURRENT_CALLS, size: 1, send, verify: () => audit.verify() };
}
