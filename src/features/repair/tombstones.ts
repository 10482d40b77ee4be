/**
 * Who has been erased, according to the catalog. The ledger's own notes usually say so too, but they may be lost with the
 * damage, and an erasure passes over a season in which the only row with the player's id was missing.
 */
import { Catalog, ERASED } from "../../engine/index.ts";
import { IdBatch, type Seed } from "../../index/players/id-batch.ts";
import { NEVER } from "../../rules/scores/standing.ts";
import type { Documents } from "../../store/store.ts";
import { BATCH_ERASURE, ERASURE, playerIdsOf, requestOf } from "../players/erasure/requests.ts";

const ids = new IdBatch();

/** `Players.keyOf`, with no engine. `secret` is the body of the installation's secret. */
export function playerKeyOf(secret: string): (playerId: string) => string {
  const bytes = Buffer.from(JSON.parse(secret) as string, "base64");
  const seed: Seed = [bytes.readInt32LE(32), bytes.readInt32LE(36)];
  return (playerId) => {
    ids.encodeAndHash([playerId], seed);
    return `${ids.hashes[0]},${ids.hashes[1]}`;
  };
}

export class Tombstones {
  readonly #keyOf: (playerId: string) => string;
  /** By player key. An erasure that is still under way is left out, since it is waiting for these rows to be mended. */
  readonly #erasedUpTo = new Map<string, number>();

  private constructor(secret: string) {
    this.#keyOf = playerKeyOf(secret);
  }

  /** `secret` is the body of the installation's secret. */
  static async read(documents: Documents, secret: string): Promise<Tombstones> {
    const tombstones = new Tombstones(secret);
    const erasedUpTo = tombstones.#erasedUpTo;
    const catalog = new Catalog(documents, 0);
    for await (const page of catalog.pages(ERASED)) {
      for (const { key, body } of page) {
        const [player] = key.split("/");
        erasedUpTo.set(player, Math.max(Number(body), erasedUpTo.get(player) ?? NEVER));
      }
    }
    for (const kind of [ERASURE, BATCH_ERASURE]) {
      for await (const page of catalog.pages(kind)) {
        const playerIds = page
          .map(requestOf)
          .flatMap((request) => (request.stage === "erasing" ? playerIdsOf(request) : []));
        for (const playerId of playerIds) erasedUpTo.delete(tombstones.#keyOf(playerId));
      }
    }
    return tombstones;
  }

  get size(): number {
    return this.#erasedUpTo.size;
  }

  /** The time up to which a player's records were erased, if they were. */
  erasedUpTo(playerId: string): number | undefined {
    return this.#erasedUpTo.get(this.#keyOf(playerId));
  }

  /** Whether an erasure has ended that had not when `earlier` was read. */
  hasMoreThan(earlier: Tombstones): boolean {
    return [...this.#erasedUpTo].some(([player, upTo]) => earlier.#erasedUpTo.get(player) !== upTo);
  }
}
