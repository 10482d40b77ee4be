/**
 * A match's players in seven bytes each, however long their ids are. A digest is keyed by the installation's secret, so
 * the holder of a token cannot search for another id that has the same one.
 */
import { createHmac } from "node:crypto";
import { deriveKey } from "../seal.ts";
import type { PlayerSet } from "./principal.ts";

/** The longest digest with which a token that has every claim at its limit stays under 8,000 bytes. */
const DIGEST_BYTES = 7;

export function packPlayers(secret: Uint8Array, playerIds: readonly string[]): string {
  return Buffer.concat(playerIds.map((playerId) => digestOf(secret, playerId))).toString("base64url");
}

export function unpackPlayers(secret: Uint8Array, packed: string): PlayerSet {
  const digests = Buffer.from(packed, "base64url");
  const found = new Set<string>();
  return {
    has(playerId) {
      if (found.has(playerId)) return true;
      const digest = digestOf(secret, playerId);
      for (let at = digests.indexOf(digest); at >= 0; at = digests.indexOf(digest, at + 1)) {
        if (at % DIGEST_BYTES === 0) found.add(playerId);
      }
      return found.has(playerId);
    },
  };
}

function digestOf(secret: Uint8Array, playerId: string): Buffer {
  return createHmac("sha256", deriveKey(secret, "player")).update(playerId).digest().subarray(0, DIGEST_BYTES);
}
