/**
 * Values end to end, as the elements of a binary PostgreSQL array are. Backups hold their rows the same way.
 *
 *     | length, or -1 for null (4) | an integer (8), UTF-8 text, or bytes |     numbers are big-endian
 */
import type { ColumnType, Row, Value } from "../sql/database.ts";

const LENGTH_BYTES = 4;
const NULL_LENGTH = -1;
const INTEGER_BYTES = 8;

export function packValues(header: Uint8Array, values: Row): Buffer {
  let size = header.length;
  for (const value of values) size += LENGTH_BYTES + lengthOf(value);
  const buffer = Buffer.allocUnsafe(size);
  buffer.set(header);
  let at = header.length;
  for (const value of values) {
    const length = lengthOf(value);
    at = buffer.writeInt32BE(value === null ? NULL_LENGTH : length, at);
    if (typeof value === "number") buffer.writeBigInt64BE(BigInt(value), at);
    else if (typeof value === "string") buffer.write(value, at);
    else if (value !== null) buffer.set(value, at);
    at += length;
  }
  return buffer;
}

/** Decodes packed rows. Returns undefined unless the bytes are whole rows of these columns. */
export function unpackRows(packed: Buffer, columns: readonly ColumnType[]): Row[] | undefined {
  const rows: Row[] = [];
  for (let at = 0; at < packed.length; ) {
    const row: Value[] = [];
    for (const type of columns) {
      if (at + LENGTH_BYTES > packed.length) return undefined;
      const length = packed.readInt32BE(at);
      const start = at + LENGTH_BYTES;
      at = start + Math.max(length, 0);
      if (length < NULL_LENGTH || at > packed.length) return undefined;
      const value = length === NULL_LENGTH ? null : unpack(packed, start, at, type);
      if (value === undefined) return undefined;
      row.push(value);
    }
    rows.push(row);
  }
  return rows;
}

function unpack(packed: Buffer, start: number, end: number, type: ColumnType): Value | undefined {
  if (type === "text") return packed.toString("utf8", start, end);
  if (type === "bytes") return packed.subarray(start, end);
  const integer = end - start === INTEGER_BYTES ? Number(packed.readBigInt64BE(start)) : Number.NaN;
  return Number.isSafeInteger(integer) ? integer : undefined;
}

function lengthOf(value: Value): number {
  if (value === null) return 0;
  return typeof value === "number" ? INTEGER_BYTES : Buffer.byteLength(value);
}
