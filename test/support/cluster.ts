// Real processes on one PostgreSQL database.
import { afterAll, beforeAll } from "vitest";
import { partitionSlot } from "../../src/cluster/slots.ts";
import { Postgres, sql } from "./postgres.ts";
import { startServer, type TestServer, until } from "./server.ts";

export async function startNode(url: string, ...args: string[]) {
  const server = await startServer({ args: ["--database-url", url, ...args] });
  const joined = await until("the node's id", () => /"node":"(\w+)".*joined the cluster/.exec(server.output()));
  return { ...server, id: joined[1] as string };
}

export type TestClusterNode = TestServer & { id: string };

/** Two balanced nodes on a database of their own, for all the tests of a file. The list is filled before the first. */
export function useTwoNodes(...args: string[]) {
  const nodes: Awaited<ReturnType<typeof startNode>>[] = [];
  let postgres: Postgres;
  beforeAll(async () => {
    postgres = await Postgres.start();
    nodes.push(...(await Promise.all([startNode(postgres.url, ...args), startNode(postgres.url, ...args)])));
    await untilBalanced(postgres.url, nodes);
  });
  afterAll(async () => {
    await Promise.all(nodes.map((node) => node.stop()));
    await postgres.remove();
  });
  return { nodes, databaseUrl: () => postgres.url };
}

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

/** The node that holds the lease on a partition of a board. */
export async function writerOf<Node extends { id: string }>(url: string, nodes: Node[], board: string, partition = 0) {
  const { boardId } = await firstSeasonOf(url, board);
  const holder = `SELECT id FROM rankledger_leases JOIN rankledger_nodes USING (life)
    WHERE name = '${partitionSlot(boardId, partition)}'`;
  return (await until("a holder", async () => {
    const [row] = await sql(url, holder);
    return nodes.find(({ id }) => id === row?.id);
  })) as Node;
}

export async function firstSeasonOf(url: string, board: string): Promise<{ boardId: number; stream: number }> {
  const found = `SELECT body FROM rankledger_documents WHERE kind = 'season' AND body::json->>'seasonId' = '${board}.1'`;
  return JSON.parse((await sql(url, found))[0].body);
}

export const topPath = (season: string, query = "") => `/v1/seasons/${season}/leaderboard/top?limit=1000${query}`;
export const applyPath = (season: string) => `/internal/v1/seasons/${season}/scores:apply`;

/** Sends a request again for as long as it is told to, as a client does. */
export async function insist(node: TestServer, method: string, path: string, body?) {
  const answer = await until(`${method} ${path}`, async () => {
    const answer = await node.call(method, path, body);
    if (answer.status === 503) throw new Error(answer.text);
    return answer;
  });
  if (answer.status >= 300) throw new Error(`${method} ${path}: ${answer.status} ${answer.text}`);
  return answer.body;
}
