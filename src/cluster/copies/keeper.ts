/** Makes what this node has in memory follow the placement: it loads a slot before it serves it, and frees it afterwards. */
import type { Engine } from "../../engine/engine.ts";
import type { Partition } from "../../engine/seasons/partition.ts";
import type { Season } from "../../engine/seasons/season.ts";
import type { WarmStandby } from "../following/warm-standby.ts";
import type { Leases } from "../leases.ts";
import { partitionSlot, SLOT_NAMES } from "../slots.ts";
import { slotsText } from "./placement.ts";

/** A partition that has moved stays this long after its last use, since other nodes may not have heard yet. */
const LINGER_MS = 3000;
/** Work that needed a whole season often has another step. */
const WHOLE_LINGER_MS = 30_000;

const SLOTS = SLOT_NAMES.map((_, slot) => slot);

export class Keeper {
  readonly #engine: Engine;
  readonly #leases: Leases;
  readonly #warmStandby: WarmStandby;
  #served = new Set<number>();

  constructor(engine: Engine, leases: Leases, warmStandby: WarmStandby) {
    this.#engine = engine;
    this.#leases = leases;
    this.#warmStandby = warmStandby;
  }

  /** Whether other nodes still depend on a slot that this one serves. */
  get isNeeded(): boolean {
    return [...this.#served].some((slot) => !this.#leases.placement.isSettled(slot));
  }

  serves(slot: number): boolean {
    return this.#served.has(slot);
  }

  keeps(slot: number): boolean {
    return this.#served.has(slot) || this.#isTarget(slot);
  }

  /** Loads the big seasons of this node's slots. Gives whether the slots that it serves have changed. */
  async prepare(): Promise<boolean> {
    const wanted = new Set(SLOTS.filter((slot) => this.keeps(slot)));
    const unready = await this.#warmStandby.preload((slot) => wanted.has(slot) && this.keeps(slot));
    const { placement, advertised } = this.#leases;
    const serves = (slot: number): boolean =>
      this.#isTarget(slot)
        ? this.#served.has(slot) || (wanted.has(slot) && !unready.has(slot))
        : this.#served.has(slot) && !(placement.copies > 0 && placement.isSettled(slot));
    this.#served = new Set(SLOTS.filter(serves));
    const text = slotsText(this.#served);
    if (!advertised || advertised.serves === text) return false;
    this.#leases.advertised = { ...advertised, serves: text };
    return true;
  }

  /** Frees the partitions that belong on other nodes, unless they are still in use here. */
  async trim(): Promise<void> {
    const { boards, context, holderService } = this.#engine;
    const { loadedSeasons, pacer } = context;
    holderService.releaseIdle();
    const pause = pacer.start();
    for (const board of [...boards.inUse()]) {
      for (const { stream } of board.seasons) {
        const season = loadedSeasons.peekPart(stream);
        for (const { number } of season?.held ?? []) {
          const writer = board.partitionWriters.at(number);
          if (!season || writer?.idle === false || !this.#isSurplus(season, season.partitions[number])) continue;
          writer?.dispose();
          await (season.held.length === 1 ? loadedSeasons.unload(stream) : season.drop(number));
        }
      }
      await pause();
    }
  }

  #isSurplus(season: Season, partition: Partition): boolean {
    const slot = partitionSlot(season.entry.boardId, partition.number);
    if (this.keeps(slot) || this.#leases.holds(slot) || season.disposed || !partition.isHeld) return false;
    const now = this.#engine.context.clock();
    const isWanted =
      Math.abs(now - partition.wantedAt) < LINGER_MS || Math.abs(now - season.wantedAt) < WHOLE_LINGER_MS;
    return !isWanted && !season.versions.holds && !season.adopting;
  }

  #isTarget(slot: number): boolean {
    return this.#leases.placement.isTarget(this.#leases.nodeId, slot);
  }
}
