import { setTimeout } from "node:timers/promises";
import pg from "pg";
import type { SqlWork } from "../sql/database.ts";
import { runSteps } from "./steps.ts";

/** Makes a commit synchronous whatever the server's defaults are. Local settings also work through a pooler. */
export const DURABLE = `
  SET LOCAL client_min_messages = warning;
  SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') <> 'remote_apply'`;

const BEGIN = `BEGIN ISOLATION LEVEL READ COMMITTED;
  SET LOCAL application_name = 'rankledger write';
  SET LOCAL lock_timeout = '500ms';
  SET LOCAL statement_timeout = '5s';
  SET LOCAL idle_in_transaction_session_timeout = '30s';
  SET LOCAL jit = off;
  ${DURABLE}`;

const OWN_WRITES = `FROM pg_stat_activity
  WHERE datname = current_database() AND usename = current_user AND application_name = 'rankledger write'`;
/**
 * Ends our own write transactions whose client has been silent for two seconds. A writer that is kept waiting runs it,
 * because no server timeout ends a transaction whose client froze half way through sending a statement.
 */
const END_FROZEN_WRITES = `SELECT pg_terminate_backend(pid) ${OWN_WRITES}
  AND wait_event_type = 'Client' AND state_change < clock_timestamp() - interval '2s'`;
const POLL_MS = 50;

const LOCK_TIMEOUT = "55P03";
/** The errors that are retried: a duplicate key, a deadlock, and a table or type that another node created first. */
const LOST_RACES = ["23505", "40P01", "42P07", "42710"];
const MOST_ATTEMPTS = 10;

export async function transact<Result>(client: pg.ClientBase, start: () => SqlWork<Result>): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    await client.query(BEGIN);
    let result: Result;
    try {
      result = await runSteps(client, start());
    } catch (error) {
      const code = (error instanceof pg.DatabaseError && error.code) || "";
      if (attempt === MOST_ATTEMPTS || !(code === LOCK_TIMEOUT || LOST_RACES.includes(code))) throw error;
      await client.query("ROLLBACK");
      if (code === LOCK_TIMEOUT) await client.query(END_FROZEN_WRITES);
      continue;
    }
    await commit(client);
    return result;
  }
}

export async function outlastWrites(client: pg.ClientBase): Promise<void> {
  const [{ now }] = (await client.query("SELECT clock_timestamp()::text AS now")).rows;
  while ((await client.query(`SELECT 1 ${OWN_WRITES} AND xact_start < $1`, [now])).rows.length > 0) {
    await client.query(END_FROZEN_WRITES);
    await setTimeout(POLL_MS);
  }
}

/**
 * Throws while earlier commits still wait for a synchronous standby, since each holds a connection. No timeout ends
 * that wait, and cancelling it would show readers what the standby lacks.
 */
export async function refuseWhileCommitsHang(client: pg.ClientBase): Promise<void> {
  const hanging = `SELECT 1 ${OWN_WRITES} AND wait_event = 'SyncRep' AND state_change < clock_timestamp() - interval '2s'`;
  if ((await client.query(hanging)).rows.length > 0) throw new Error("No synchronous standby confirms commits.");
}

/**
 * Commits, and treats a warning as a failure: PostgreSQL only warns when its wait for a synchronous standby is
 * cancelled.
 */
export async function commit(client: pg.ClientBase): Promise<void> {
  const warnings: unknown[] = [];
  const listener = (notice: { message?: string }): void => void warnings.push(notice.message);
  client.on("notice", listener);
  try {
    const { command } = await client.query("COMMIT");
    if (command !== "COMMIT") throw new Error("PostgreSQL rolled the transaction back.");
    if (warnings.length > 0) throw new Error(`PostgreSQL did not confirm the commit: ${warnings.join("; ")}`);
  } finally {
    client.off("notice", listener);
  }
}
