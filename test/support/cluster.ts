// Real processes on one PostgreSQL database.
import { sql } from "./postgres.ts";
import { startServer, type TestServer, until } from "./server.ts";

export async function startNode(url: string, ...args: string[]) {
  const server = await startServer({ args: ["--database-url", url, ...args] });
  const joined = await until("the node's id", () => /"node":"(\w+)".*joined the cluster/.exec(server.output()));
  return { ...server, id: joined[1] as string };
}

export type TestClusterNode = TestServer & { id: string };

/** Waits until exactly these nodes hold the leases between them, each a fair share. */
export function untilBalanced(url: string, nodes: { id: string }[]) {
  const held = `SELECT id, count(*)::int FROM rankledger_leases JOIN rankledger_nodes USING (life)
    WHERE expires_at > clock_timestamp() GROUP BY id`;
  return until("the leases to spread", async () => {
    const counts = new Map((await sql(url, held)).map(({ id, count }) => [id, count]));
    const shares = nodes.map(({ id }) => counts.get(id) ?? 0);
    return shares.reduce((a, b) => a + b) === 1024 && Math.max(...shares) - Math.min(...shares) <= 64;
  });
}
