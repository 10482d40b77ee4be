/**
 * Text that a client carries but may neither read nor alter: a keyed hash, then the text encrypted under that hash
 * (the SIV construction). It takes no randomness, so the same text seals the same on every node.
 */
import { createCipheriv, createHmac, hkdfSync, timingSafeEqual } from "node:crypto";

type Purpose = "cursor" | "minter";

const HASH_BYTES = 16;
const derived = new WeakMap<Uint8Array, Record<string, Uint8Array>>();

/** One key for each use of the installation's secret, so that nothing made for one can pass for another. */
export function deriveKey(secret: Uint8Array, use: Purpose | "cipher" | "token" | "player"): Uint8Array {
  const keys = derived.get(secret) ?? {};
  derived.set(secret, keys);
  keys[use] ??= new Uint8Array(hkdfSync("sha256", secret, "", use, 32));
  return keys[use];
}

export function seal(secret: Uint8Array, purpose: Purpose, text: string): string {
  const contents = Buffer.from(text);
  const hash = keyedHash(secret, purpose, contents);
  return Buffer.concat([hash, scramble(secret, hash, contents)]).toString("base64url");
}

/** Returns the sealed text, or undefined unless this installation sealed it for this purpose. */
export function unseal(secret: Uint8Array, purpose: Purpose, sealed: string): string | undefined {
  const bytes = Buffer.from(sealed, "base64url");
  if (bytes.length <= HASH_BYTES) return undefined;
  const hash = bytes.subarray(0, HASH_BYTES);
  const contents = scramble(secret, hash, bytes.subarray(HASH_BYTES));
  return timingSafeEqual(hash, keyedHash(secret, purpose, contents)) ? contents.toString() : undefined;
}

function keyedHash(secret: Uint8Array, purpose: Purpose, contents: Buffer): Buffer {
  return createHmac("sha256", deriveKey(secret, purpose)).update(contents).digest().subarray(0, HASH_BYTES);
}

/** Encrypts or decrypts: counter mode is its own inverse. */
function scramble(secret: Uint8Array, hash: Buffer, bytes: Buffer): Buffer {
  return createCipheriv("aes-256-ctr", deriveKey(secret, "cipher"), hash).update(bytes);
}
