import { createHash } from "node:crypto";

export const bytes = (text: string) => new Uint8Array(Buffer.from(text));

export function row(first: number, fields = {}, salt = "") {
  return {
    first,
    version: first + 1,
    committedAt: 1_800_000_000_000 + first,
    hash: new Uint8Array(createHash("sha256").update(`${first}${salt}`).digest()),
    digest: bytes(`digest ${first}`),
    facts: bytes(`facts ${first}${salt}`),
    personal: bytes(`personal ${first}`),
    ...fields,
  };
}

export { idOf } from "../../src/store/ledger/row-format.ts";

/** What was written, as plain byte arrays: one dialect gives Buffers, and both add the parent's hash. */
export function plain(value: any): any {
  if (value instanceof Uint8Array) return new Uint8Array(value);
  if (Array.isArray(value)) return value.map(plain);
  if (typeof value !== "object" || value === null) return value;
  const { parentHash: _, ...written } = value;
  return Object.fromEntries(Object.entries(written).map(([name, inner]) => [name, plain(inner)]));
}
