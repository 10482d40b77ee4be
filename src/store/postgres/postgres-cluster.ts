import { randomUUID } from "node:crypto";
import type { Cluster, ClusterNode, FeedPosition, Heartbeat, Observation } from "../cluster.ts";
import { failAsOutage } from "../failure.ts";
import { query, type SqlWork } from "../sql/database.ts";
import { CommitFeed, forgetSilentSources, streamsBetween } from "./commit-feed.ts";
import type { PostgresDatabase } from "./postgres-database.ts";

type StoredNode = [id: string, url: string, writes: number, life: string, copies: number | null, serves: string | null];
type Observed = [
  time: number,
  nodes: StoredNode[] | null,
  servingSince: number | null,
  sequences: [string, number][] | null,
  revision: number,
  lagMs: number | null,
];

/**
 * Appended to the stored URL of a node whose clock is off. HTTP never sends a fragment, so nodes of any release can
 * share the table.
 */
const CLOCK_IS_OFF = "#clock-is-off";

const LIVE = "FROM rankledger_nodes WHERE expires_at > clock_timestamp()";
const milliseconds = (time: string): string => `(extract(epoch FROM ${time}) * 1000)::int8`;
// Live nodes send two heartbeats a second, so the age of the newest commit on a standby tells how far behind it is.
const OBSERVE = `SELECT
  ${milliseconds("clock_timestamp()")},
  (SELECT json_agg(json_build_array(id, url, writes::int, life, copies, serves) ORDER BY id COLLATE "C") ${LIVE}),
  (SELECT ${milliseconds("max(serving_since)")} ${LIVE}),
  (SELECT json_agg(json_build_array(source, beat) ORDER BY at DESC) FROM rankledger_pulses),
  (SELECT value FROM rankledger_counters WHERE name = 'revision'),
  (SELECT ${milliseconds("clock_timestamp() - COALESCE(max(at), 'epoch')")} FROM rankledger_pulses
    HAVING pg_is_in_recovery())`;

const NAMES = "ANY (ARRAY(SELECT json_array_elements_text($1)))";

/**
 * Membership and leases in PostgreSQL. A lease names a `life`: a random id that lasts while a node's heartbeats are
 * unbroken. A node that comes back after a lapse gets a new one, which frees all its old leases.
 */
export class PostgresCluster implements Cluster {
  /** The feed that the ledger's appends go through. */
  readonly appends: CommitFeed;
  readonly #heartbeats: CommitFeed;
  readonly #database: PostgresDatabase;
  readonly #lives = new Map<string, string>();

  constructor(database: PostgresDatabase) {
    this.#database = database;
    this.appends = new CommitFeed((start) => database.write(start));
    this.#heartbeats = new CommitFeed((start) => database.writeUrgently(start));
  }

  get lastPosition(): FeedPosition | undefined {
    return this.appends.last;
  }

  async heartbeat(node: ClusterNode, ttlSeconds: number): Promise<Heartbeat> {
    if (!this.#lives.has(node.id)) await this.#database.writeUrgently(forgetSilentSources);
    const [life, nodes] = await this.#heartbeats.write(() => recordHeartbeat(node, ttlSeconds));
    const lapsed = (this.#lives.get(node.id) ?? life) !== life;
    this.#lives.set(node.id, life);
    return { nodes, lapsed };
  }

  async leave(nodeId: string): Promise<void> {
    await this.#database.writeUrgently(() => query("DELETE FROM rankledger_nodes WHERE id = $1", nodeId));
  }

  acquire(names: readonly string[], nodeId: string): Promise<(ClusterNode | undefined)[]> {
    return this.#database.write(() => acquire(names, nodeId));
  }

  async release(names: readonly string[], nodeId: string): Promise<void> {
    const sql = `DELETE FROM rankledger_leases
      WHERE name = ${NAMES} AND life = (SELECT life FROM rankledger_nodes WHERE id = $2)`;
    await this.#database.write(() => query(sql, JSON.stringify(names), nodeId));
  }

  holders(names: readonly string[]): Promise<(ClusterNode | undefined)[]> {
    return this.#database.read(holders(names));
  }

  async observe(): Promise<Observation> {
    const [row] = await this.#database.readUrgently(query(OBSERVE)).catch(failAsOutage);
    const [time, nodes, servingSince, sequences, revision, lagMs] = row as unknown as Observed;
    return {
      time,
      nodes: nodes?.map(toNode) ?? [],
      servingSince: servingSince ?? undefined,
      sequences: new Map(sequences),
      revision,
      lagMs: Math.max(0, lagMs ?? 0),
    };
  }

  async appendedBetween(before: Observation, after: Observation): Promise<number[] | undefined> {
    const own = [this.appends.source, this.#heartbeats.source];
    const spans = [...after.sequences]
      .map(([source, last]) => [source, before.sequences.get(source) ?? 0, last] as const)
      .filter(([source, seen, last]) => last > seen && !own.includes(source));
    return spans.length === 0 ? [] : this.#database.readUrgently(streamsBetween(spans)).catch(failAsOutage);
  }

  async awaitReplication(): Promise<void> {
    await this.appends.write(function* () {});
  }
}

function* recordHeartbeat(node: ClusterNode, ttlSeconds: number): SqlWork<[life: string, nodes: ClusterNode[]]> {
  const url = node.clockIsOff ? node.url + CLOCK_IS_OFF : node.url;
  const sql = `INSERT INTO rankledger_nodes AS node
      (id, url, writes, life, copies, serves, expires_at, reads_blocks_until, serving_since)
    VALUES ($1, $2, $3, $4, NULLIF($6::int, 0), $7, statement_timestamp() + make_interval(secs => $5),
      statement_timestamp() + make_interval(secs => $5),
      (SELECT COALESCE(max(serving_since), clock_timestamp()) ${LIVE}))
    ON CONFLICT (id) DO UPDATE SET url = excluded.url, writes = excluded.writes, expires_at = excluded.expires_at,
      reads_blocks_until = excluded.reads_blocks_until, serving_since = excluded.serving_since, serves = excluded.serves,
      life = CASE WHEN node.expires_at > clock_timestamp() THEN node.life ELSE excluded.life END
    RETURNING life`;
  const { id, writes, copies = 0, serves = "" } = node;
  const [[life]] = yield* query<[string]>(sql, id, url, Number(writes), randomUUID(), ttlSeconds, copies, serves);
  return [life, [...(yield* liveNodes()).values()]];
}

function* acquire(names: readonly string[], nodeId: string): SqlWork<(ClusterNode | undefined)[]> {
  const list = JSON.stringify(names);
  // The delete waits for a heartbeat in flight, so a node whose heartbeat succeeds never loses its leases here.
  yield* query("DELETE FROM rankledger_nodes WHERE expires_at <= clock_timestamp()");
  const free = `DELETE FROM rankledger_leases
    WHERE name = ${NAMES} AND life NOT IN (SELECT life FROM rankledger_nodes)`;
  yield* query(free, list);
  const take = `INSERT INTO rankledger_leases (name, life)
    SELECT name, life FROM json_array_elements_text($1) AS name, rankledger_nodes WHERE id = $2
    ORDER BY name COLLATE "C" ON CONFLICT DO NOTHING`;
  yield* query(take, list, nodeId);
  return yield* holders(names);
}

function* holders(names: readonly string[]): SqlWork<(ClusterNode | undefined)[]> {
  const sql = `SELECT name, life FROM rankledger_leases WHERE name = ${NAMES}`;
  const lives = new Map(yield* query<[string, string]>(sql, JSON.stringify(names)));
  const nodes = yield* liveNodes();
  return names.map((name) => nodes.get(lives.get(name)));
}

/** The live nodes, keyed by their `life`. */
function* liveNodes(): SqlWork<Map<string | undefined, ClusterNode>> {
  const found = yield* query<StoredNode>(
    `SELECT id, url, writes::int, life, copies, serves ${LIVE} ORDER BY id COLLATE "C"`,
  );
  return new Map(found.map((stored) => [stored[3], toNode(stored)]));
}

function toNode([id, url, writes, , copies, serves]: StoredNode): ClusterNode {
  const node = {
    id,
    url: url.replace(CLOCK_IS_OFF, ""),
    writes: writes === 1,
    ...(copies && { copies, serves: serves ?? "" }),
  };
  return url === node.url ? node : { ...node, clockIsOff: true };
}
