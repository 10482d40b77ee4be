import type { ColumnType, Row, Value } from "../database.ts";

export const ARRAY_TYPES = {
  integer: { name: "int8[]", elementOid: 20 },
  text: { name: "text[]", elementOid: 25 },
  bytes: { name: "bytea[]", elementOid: 17 },
} as const;

const HEADER_BYTES = 20;
const LENGTH_BYTES = 4;
const NULL_LENGTH = -1;

/**
 * One column of the rows as an array in PostgreSQL's binary format. `pg` would send it as text, with bytes in hex.
 *
 *     | dimensions | has nulls | element type | count | lower bound | then each element: | length | bytes |
 */
export function binaryArray(rows: readonly Row[], column: number, type: ColumnType): Buffer {
  let size = HEADER_BYTES;
  for (const row of rows) size += LENGTH_BYTES + lengthOf(row[column]);
  const buffer = Buffer.allocUnsafe(size);
  let at = 0;
  for (const field of [1, 1, ARRAY_TYPES[type].elementOid, rows.length, 1]) at = buffer.writeInt32BE(field, at);
  for (const row of rows) {
    const value = row[column];
    const length = lengthOf(value);
    at = buffer.writeInt32BE(value === null ? NULL_LENGTH : length, at);
    if (typeof value === "number") buffer.writeBigInt64BE(BigInt(value), at);
    else if (typeof value === "string") buffer.write(value, at);
    else if (value !== null) buffer.set(value, at);
    at += length;
  }
  return buffer;
}

function lengthOf(value: Value): number {
  if (value === null) return 0;
  return typeof value === "number" ? 8 : Buffer.byteLength(value);
}
