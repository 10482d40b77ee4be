/**
 * Ties are listed by id, so what replaces an erased id must sort where the id did, or other players' places would move.
 * A stand-in is the nearest living id before it, padded with NULs past the longest id, and a counter:
 *
 *     ana   bob     cy      di        erase cy
 *     ana   bob     bob··1  di        erase bob: those that lean on bob are renewed
 *     ana   ana··1  ana··2  di
 *
 * It tells nothing of the erased id but its place. Only ids that differ in nothing but trailing NULs cannot be kept apart.
 */
import { pacer } from "../../engine/pacer.ts";
import type { Hold } from "../../engine/season.ts";
import type { Handle, PlayerLayout } from "../../ranking/player-layout.ts";

const STEM_BYTES = 129;
const COUNTER_DIGITS = 10;
const PLAYERS_A_STEP = 8192;

export interface Renaming {
  readonly partition: number;
  readonly player: number;
  readonly standIn: string;
}

interface Member {
  readonly partition: number;
  readonly handle: Handle;
}

/** Goes through everyone with a record, ranked or not, since any of them may be tied with the player in some revision. */
export class StandInSearch {
  readonly #hold: Hold;
  readonly #layout: PlayerLayout;
  readonly #erased: Member;
  readonly #stem: string;
  readonly #seen: number[];
  readonly #leaning: Member[] = [];
  #before: Handle = 0;

  constructor(hold: Hold, erased: Member) {
    this.#hold = hold;
    this.#layout = hold.season.partitions[0].index.shape.layout;
    this.#erased = erased;
    this.#stem = stemOf(this.#layout.id(erased.handle));
    this.#seen = hold.season.partitions.map(() => 0);
  }

  /** The player's renaming, then the renewals in order. A later call looks only at those who have joined since. */
  async renamings(): Promise<Renaming[]> {
    const pause = pacer();
    for (const { number: partition, index } of this.#hold.season.partitions) {
      while (this.#seen[partition] < index.playerCount) {
        this.#hold.view();
        const end = Math.min(index.playerCount, this.#seen[partition] + PLAYERS_A_STEP);
        for (let player = this.#seen[partition]; player < end; player++) this.#see(partition, index.handleOf(player));
        this.#seen[partition] = end;
        await pause();
      }
    }
    this.#hold.view();
    const layout = this.#layout;
    const [stem, last] = this.#lastStandIn();
    return [this.#erased, ...this.#leaning.sort((a, b) => layout.compareIds(a.handle, b.handle))].map((member, i) => ({
      partition: member.partition,
      player: layout.number(member.handle),
      standIn: stem + `${last + 1 + i}`.padStart(COUNTER_DIGITS, "0"),
    }));
  }

  #see(partition: number, handle: Handle): void {
    const layout = this.#layout;
    if (layout.compareIds(handle, this.#erased.handle) < 0) {
      if (this.#before === 0 || layout.compareIds(handle, this.#before) > 0) this.#before = handle;
    } else if (layout.isErased(handle) && layout.id(handle).startsWith(this.#stem)) {
      this.#leaning.push({ partition, handle });
    }
  }

  #lastStandIn(): [stem: string, counter: number] {
    if (this.#before === 0) return [stemOf(""), 0];
    const id = this.#layout.id(this.#before);
    if (!this.#layout.isErased(this.#before)) return [stemOf(id), 0];
    return [id.slice(0, -COUNTER_DIGITS), Number(id.slice(-COUNTER_DIGITS))];
  }
}

function stemOf(playerId: string): string {
  return playerId + "\0".repeat(STEM_BYTES - Buffer.byteLength(playerId));
}
