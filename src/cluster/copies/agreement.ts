/** Checks this node's `--copies` against the writers that are already running. */
import type { Cluster, ClusterNode, Observation } from "../../store/cluster.ts";
import { poll } from "../poll.ts";

/** A node that was killed is listed for 3 seconds more. */
const DEAD_NODE_MS = 4000;

/** Writers that keep every copy and writers that keep some would deal out the leases differently, so they cannot mix. */
export async function refuseToMix(cluster: Cluster, first: Observation, copies: number | undefined): Promise<void> {
  const unlike = ({ nodes }: Observation): ClusterNode | undefined =>
    nodes.find((node) => (node.copies === undefined) !== (copies === undefined));
  let other = unlike(first);
  const hasGone = async (): Promise<true | undefined> => {
    other = unlike(await cluster.observe());
    return other ? undefined : true;
  };
  if (other) await poll(DEAD_NODE_MS, hasGone);
  if (!other) return;
  const difference =
    copies === undefined ? `--copies ${other.copies}, and this one without` : "no --copies, unlike this one";
  throw new Error(
    `the node at ${other.url} runs with ${difference}. To turn --copies on or off, stop every writer first`,
  );
}

/** Says what is wrong if the writers name different counts. Undefined if they agree. */
export function disagreement(nodes: readonly ClusterNode[]): string | undefined {
  const counts = [...new Set(nodes.filter((node) => node.writes).map((node) => node.copies))];
  if (counts.length < 2) return undefined;
  if (counts.includes(undefined))
    return "some writers run with --copies and some without; restart them all the same way";
  const sorted = (counts as number[]).sort((a, b) => a - b);
  return `the writers run with --copies ${sorted.join(" and ")}; the cluster keeps ${sorted.at(-1)} until they agree`;
}
