import { type Database, query } from "../sql/database.ts";
import { PostgresCluster } from "./postgres-cluster.ts";
import { PostgresDatabase } from "./postgres-database.ts";

const SETTINGS = `SELECT pg_is_in_recovery()::int, current_setting('synchronous_standby_names'),
  current_setting('fsync'), current_setting('server_encoding')`;

/** Connects, and warns of any server setting that could lose an acknowledged write. */
export async function connectPostgres(
  url: string,
  readOnly: boolean,
  log: (warning: string) => void,
): Promise<{ database: Database; cluster: PostgresCluster }> {
  const database = new PostgresDatabase(url, readOnly);
  try {
    const [[isStandby, standbys, fsync, encoding]] = await database.read(query(SETTINGS));
    if (encoding !== "UTF8" && encoding !== "SQL_ASCII") throw new Error(`its encoding is ${encoding}, not UTF8`);
    if (fsync !== "on") log("PostgreSQL runs with fsync off: a power cut can lose answered writes.");
    if (!isStandby && standbys === "") {
      log("PostgreSQL has no synchronous standby: any failover is asynchronous, and can lose answered writes.");
    }
    return { database, cluster: new PostgresCluster(database) };
  } catch (cause) {
    await database.close();
    throw new Error(`Cannot use the PostgreSQL database: ${(cause as Error).message}`, { cause });
  }
}
