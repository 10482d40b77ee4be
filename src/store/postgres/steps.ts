import pg from "pg";
import { packValues } from "../backup/packed-values.ts";
import {
  type ColumnType,
  insertSql,
  type Row,
  type SqlTable,
  type SqlWork,
  type Step,
  type Value,
} from "../sql/database.ts";

const ARRAY_TYPES = {
  integer: { name: "int8[]", elementOid: pg.types.builtins.INT8 },
  text: { name: "text[]", elementOid: pg.types.builtins.TEXT },
  bytes: { name: "bytea[]", elementOid: pg.types.builtins.BYTEA },
};

/** Reads `int8` as a number, since every integer that the store keeps is below 2^53. */
const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);

/** Sends each step as one unnamed statement, which a transaction pooler can pass on to any server connection. */
export async function runSteps<Result>(client: pg.ClientBase, work: SqlWork<Result>): Promise<Result> {
  let next = work.next();
  while (!next.done) next = work.next(await perform(client, next.value));
  return next.value;
}

function perform(client: pg.ClientBase, step: Step): Promise<unknown> {
  switch (step.kind) {
    case "query":
      return send(client, step.sql, step.parameters);
    case "lookup":
      return lookUp(client, step.sql, step.keys);
    case "insert":
      return insertRows(client, step.table, step.rows);
  }
}

async function send(client: pg.ClientBase, text: string, values: Row): Promise<Value[][]> {
  return (await client.query({ text, values: [...values], rowMode: "array", types })).rows;
}

async function lookUp(client: pg.ClientBase, sql: string, keys: readonly Row[]): Promise<Row[][]> {
  if (keys.length === 1) return [await send(client, sql, keys[0])];
  const { arrays, values } = asArrays(keys, keys[0].map(typeOf));
  const given = `unnest(${arrays}) WITH ORDINALITY AS given (${arrays.map((_, index) => `p${index + 1}`)}, place)`;
  const joined = `SELECT found.*, given.place FROM ${given}, LATERAL (${sql.replaceAll("$", "given.p")}) AS found`;
  const found = keys.map((): Row[] => []);
  for (const row of await send(client, joined, values)) found[(row.pop() as number) - 1].push(row);
  return found;
}

function insertRows(client: pg.ClientBase, table: SqlTable, rows: readonly Row[]): Promise<unknown> {
  const { arrays, values } = asArrays(rows, Object.values(table.columns));
  // In the select list, unnest streams. In FROM, it would spill a large commit to a temporary file.
  return send(client, insertSql(table, `SELECT ${arrays.map((array) => `unnest(${array})`)}`), values);
}

function asArrays(rows: readonly Row[], columns: readonly ColumnType[]): { arrays: string[]; values: Row } {
  return {
    arrays: columns.map((type, index) => `$${index + 1}::${ARRAY_TYPES[type].name}`),
    values: columns.map((type, index) =>
      binaryArray(
        type,
        rows.map((row) => row[index]),
      ),
    ),
  };
}

/** Encodes an array in PostgreSQL's binary format. `pg` would send it as text, with bytes in hex. */
function binaryArray(type: ColumnType, values: Row): Buffer {
  const [dimensions, hasNulls, lowerBound] = [1, 1, 1];
  const fields = [dimensions, hasNulls, ARRAY_TYPES[type].elementOid, values.length, lowerBound];
  const header = Buffer.alloc(4 * fields.length);
  for (const [index, field] of fields.entries()) header.writeInt32BE(field, 4 * index);
  return packValues(header, values);
}

function typeOf(value: Value): ColumnType {
  if (typeof value === "number") return "integer";
  return typeof value === "string" ? "text" : "bytes";
}
