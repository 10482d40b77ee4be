/**
 * Finds players by the start of their name. It is a burst trie over keys, which are a folded name and then an id:
 *
 *     root ─ A ─ bucket: 17, 4, 902, …
 *          └ P ─ L ─ A ─ bucket: 3, 51, …
 *                  └ U ─ bucket: 8, …
 *
 * A bucket holds players' numbers in no order, and bursts into a node when it is full. Keys are not kept: they are read
 * from the profiles when a bucket bursts or is searched. So a name costs about six bytes, and adding one sorts nothing.
 */
import { byteText, foldCase } from "../../rules/names.ts";

const BUCKET_PLAYERS = 1024;
const FIRST_ROOM = 8;

type TrieNode = Map<number, TrieNode | Bucket>;

class Bucket {
  players = new Int32Array(FIRST_ROOM);
  count = 0;

  get members(): Int32Array {
    return this.players.subarray(0, this.count);
  }

  add(player: number): void {
    if (this.count === this.players.length) {
      const grown = new Int32Array(this.count * 2);
      grown.set(this.players);
      this.players = grown;
    }
    this.players[this.count++] = player;
  }

  remove(player: number): void {
    const at = this.members.indexOf(player);
    if (at >= 0) this.players[at] = this.players[--this.count];
  }
}

/** Players are listed in the order of these keys. */
export function nameKey(name: string, playerId: string): string {
  return byteText(`${foldCase(name)}\0${playerId}`);
}

/** A key that has ended sorts before all that go on. */
const byteAt = (key: string, depth: number): number => (depth < key.length ? key.charCodeAt(depth) : -1);

export class NameIndex {
  readonly #root: TrieNode = new Map();
  readonly #keysOf: (players: Int32Array) => string[];
  readonly #bucketPlayers: number;

  constructor(keysOf: (players: Int32Array) => string[], bucketPlayers: number = BUCKET_PLAYERS) {
    this.#keysOf = keysOf;
    this.#bucketPlayers = bucketPlayers;
  }

  add(player: number, key: string): void {
    let node = this.#root;
    for (let depth = 0; ; depth++) {
      const child = childOf(node, byteAt(key, depth));
      if (child instanceof Map) node = child;
      else if (child.count < this.#bucketPlayers || depth >= key.length) {
        child.add(player);
        return;
      } else {
        const burst = this.#burst(child, depth + 1);
        node.set(byteAt(key, depth), burst);
        node = burst;
      }
    }
  }

  remove(player: number, key: string): void {
    let reached: TrieNode | Bucket | undefined = this.#root;
    for (let depth = 0; reached instanceof Map; depth++) reached = reached.get(byteAt(key, depth));
    reached?.remove(player);
  }

  /** The players whose name starts with this text in any case, in order, from the first whose key is past `after`. */
  search(text: string, after = ""): Generator<number> {
    return this.#walk(this.#root, "", byteText(foldCase(text)), after);
  }

  *#walk(reached: TrieNode | Bucket, path: string, prefix: string, after: string): Generator<number> {
    if (reached instanceof Bucket) {
      const { members } = reached;
      const keys = this.#keysOf(members);
      const found = [...keys.keys()].filter((i) => keys[i] > after && keys[i].startsWith(prefix));
      for (const i of found.sort((a, b) => (keys[a] < keys[b] ? -1 : 1))) yield members[i];
      return;
    }
    const bytes = path.length < prefix.length ? [byteAt(prefix, path.length)] : [...reached.keys()];
    for (const byte of bytes.sort((a, b) => a - b)) {
      const child = reached.get(byte);
      const next = byte < 0 ? path : path + String.fromCharCode(byte);
      if (child && next >= after.slice(0, next.length)) yield* this.#walk(child, next, prefix, after);
    }
  }

  #burst({ members }: Bucket, depth: number): TrieNode {
    const node: TrieNode = new Map();
    for (const [i, key] of this.#keysOf(members).entries())
      (childOf(node, byteAt(key, depth)) as Bucket).add(members[i]);
    return node;
  }
}

function childOf(node: TrieNode, byte: number): TrieNode | Bucket {
  let child = node.get(byte);
  if (!child) {
    child = new Bucket();
    node.set(byte, child);
  }
  return child;
}
