// Steps that the tests of rewards, webhooks and erasure share, on a node in process.
import type { TestNode } from "./engine.ts";
import { admin, parseLines } from "./seasons.ts";

export const approve = (node: Pick<TestNode, "ok">, season, revision) =>
  node.ok("POST", `${admin(season)}/approve`, { revision });

export async function revise(node: TestNode, season, adjustments) {
  await node.adjust(season, adjustments);
  return node.ok("POST", `${admin(season)}/snapshots`);
}

export async function lines(node: Pick<TestNode, "call">, path): Promise<any[]> {
  const { status, text } = await node.call("GET", path);
  if (status !== 200) throw new Error(`${path}: ${status} ${text}`);
  return parseLines(text);
}

let adjustments = 0;

export function adjustment(kind, player_id, more = {}) {
  return { adjustment_id: `a${++adjustments}`, kind, player_id, reason: "review", ...more };
}
