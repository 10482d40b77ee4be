/**
 * Which player ids have been merged into which. The links stay in the catalog, a document for each id that has any.
 * Memory holds only a filter of their hashes, eight bytes a merge, so that a write for any other id reads nothing:
 *
 *     link          keyed hash of an id  ─►  the merge that took it away, and all the ids that it has taken in
 *     merge id      keyed hash of a merge_id, which is then spent
 *     link filter   one of 4,096 buckets ─►  sorted ints: 31 bits of an id's hash, and 1 if it was merged away
 */
import { IdBatch, type Seed } from "../index/players/id-batch.ts";
import type { Link, Merge, StoredLink } from "../rules/links.ts";
import type { Document, DocumentChange, Documents } from "../store/store.ts";
import type { Players } from "./players.ts";

const LINK = "link";
export const LINK_FILTER = "link filter";
const MERGE_ID = "merge id";

const BUCKETS = 4096;
const [TOOK_IN, MERGED_AWAY] = [0, 1];
const ids = new IdBatch();

function linkOf(document: Document | undefined): StoredLink {
  if (!document) return { oldIds: [], revision: 0, pending: false };
  const { body, revision, dueAt } = document;
  return { ...(JSON.parse(body as string) as Link), revision, pending: dueAt !== null };
}

export class Merges {
  /** Rises with every merge that this node hears of. */
  revision = 0;
  readonly #documents: Documents;
  readonly #players: Players;
  readonly #seed: Seed;
  readonly #buckets = new Map<number, { readonly hashes: Int32Array; readonly revision: number }>();

  constructor(documents: Documents, players: Players, seed: Seed) {
    this.#documents = documents;
    this.#players = players;
    this.#seed = seed;
  }

  takeFilter(documents: readonly Document[]): void {
    for (const { key, body, revision } of documents) {
      const hashes = new Int32Array(new Uint8Array(Buffer.from(JSON.parse(body as string), "base64")).buffer);
      this.#buckets.set(Number(key), { hashes, revision });
      this.revision = Math.max(this.revision, revision);
    }
    this.#players.fenceRevision = Math.max(this.#players.fenceRevision, this.revision);
  }

  /** False only if the id was certainly not merged into another, as far as this node has heard. */
  mayBeMerged(playerId: string): boolean {
    return this.#mayHave(playerId, MERGED_AWAY);
  }

  /** Like `mayBeMerged`, for either side of a merge. */
  mayBeLinked(playerId: string): boolean {
    return this.#mayHave(playerId, MERGED_AWAY) || this.#mayHave(playerId, TOOK_IN);
  }

  async read(playerId: string): Promise<StoredLink> {
    return linkOf(await this.#documents.get(LINK, this.#players.keyOf(playerId)));
  }

  async isSpent(mergeId: string): Promise<boolean> {
    return (await this.#documents.get(MERGE_ID, this.#players.keyOf(mergeId))) !== undefined;
  }

  /** The links of pending merges that are to be looked at by a time. */
  async due(time: number, limit: number): Promise<StoredLink[]> {
    return (await this.#documents.due(LINK, time, limit)).map(linkOf);
  }

  /** The id at the end of a chain of merges, with its link. */
  async newest(playerId: string): Promise<[playerId: string, link: StoredLink]> {
    const link = await this.read(playerId);
    return link.merge ? this.newest(link.merge.into) : [playerId, link];
  }

  /** All the ids of the player who has this one, the newest first. */
  async idsOf(playerId: string): Promise<string[]> {
    if (!this.mayBeLinked(playerId)) return [playerId];
    const [newest, { oldIds }] = await this.newest(playerId);
    return [newest, ...oldIds];
  }

  /** The merges that took these ids away. */
  async mergesOf(playerIds: readonly string[]): Promise<Merge[]> {
    const links = await Promise.all(playerIds.filter((id) => this.mayBeMerged(id)).map((id) => this.read(id)));
    return links.flatMap(({ merge }) => merge ?? []);
  }

  /** Deletes all that links these ids. Their hashes stay in the filter, where they name nobody. */
  async removals(playerIds: readonly string[]): Promise<DocumentChange[]> {
    const removal = (kind: string, id: string): DocumentChange => ({ kind, key: this.#players.keyOf(id), body: null });
    return [
      ...playerIds.filter((id) => this.mayBeLinked(id)).map((id) => removal(LINK, id)),
      ...(await this.mergesOf(playerIds)).map(({ mergeId }) => removal(MERGE_ID, mergeId)),
    ];
  }

  /** Files a merge, to be looked at again at `dueAt`. It fails if either link, or the filter, has changed. */
  filing(merge: Merge, from: StoredLink, into: StoredLink, dueAt: number): DocumentChange[] {
    const oldIds = [...into.oldIds, ...from.oldIds, merge.from];
    return [
      { kind: MERGE_ID, key: this.#players.keyOf(merge.mergeId), body: "true", expect: 0 },
      { ...this.#change(merge.from, { merge, oldIds: from.oldIds }, from.revision), dueAt },
      this.#change(merge.into, { oldIds }, into.revision),
      // Last, so that a writer who is past the fence knows the rest.
      ...this.#filterChanges(merge),
    ];
  }

  /** Has a pending merge looked at again at `dueAt`, or with null says that it is complete. */
  rescheduling({ merge, oldIds, revision }: StoredLink, dueAt: number | null): DocumentChange {
    return { ...this.#change((merge as Merge).from, { merge, oldIds }, revision), dueAt };
  }

  #change(playerId: string, link: Link, expect: number): DocumentChange {
    return { kind: LINK, key: this.#players.keyOf(playerId), body: JSON.stringify(link), expect };
  }

  #filterChanges({ from, into }: Merge): DocumentChange[] {
    const places = [this.#placeOf(from, MERGED_AWAY), this.#placeOf(into, TOOK_IN)];
    return Array.from(new Set(places.map(([bucket]) => bucket)), (number) => {
      const { hashes = [], revision = 0 } = this.#buckets.get(number) ?? {};
      const added = places.flatMap(([bucket, hash]) => (bucket === number ? hash : []));
      const { buffer } = Int32Array.from(new Set([...hashes, ...added])).sort();
      const body = JSON.stringify(Buffer.from(buffer).toString("base64"));
      return { kind: LINK_FILTER, key: `${number}`, body, expect: revision };
    });
  }

  #mayHave(playerId: string, side: number): boolean {
    if (this.#buckets.size === 0) return false;
    const [bucket, hash] = this.#placeOf(playerId, side);
    const hashes = this.#buckets.get(bucket)?.hashes;
    if (!hashes) return false;
    // Hashes are spread evenly, so this starts near the place, and touches less memory than a binary search.
    let at = Math.floor((hash / 2 ** 32 + 0.5) * hashes.length);
    while (at > 0 && hashes[at] > hash) at--;
    while (at < hashes.length - 1 && hashes[at] < hash) at++;
    return hashes[at] === hash;
  }

  #placeOf(playerId: string, side: number): [bucket: number, hash: number] {
    ids.encodePrefixed(0, playerId);
    ids.hash(0, this.#seed[0], this.#seed[1]);
    return [ids.hashes[1] & (BUCKETS - 1), (ids.hashes[0] & ~1) | side];
  }
}
