/** Narrows the seasons that pay to those that may know a player: the player index names them, or has yet to read them. */
import type { Engine } from "../../engine/index.ts";
import { playerSeasons } from "../players/lookup/player-seasons.ts";
import type { PayingSeason } from "./paying-seasons.ts";

const UNINDEXED_KEPT_MS = 5000;

export class KnownSeasons {
  readonly #engine: Engine;
  #unindexed: { list: readonly PayingSeason[]; streams: Set<number>; until: number } | undefined;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  async among(list: readonly PayingSeason[], playerIds: readonly string[]): Promise<PayingSeason[]> {
    if (list.length === 0) return [];
    const unindexed = await this.#unindexedStreams(list);
    const indexed = new Set(await playerSeasons(this.#engine).indexedStreams(playerIds));
    return list.filter(({ streams }) => streams.some((stream) => indexed.has(stream) || unindexed.has(stream)));
  }

  /** Only players from before an approval are paid, so what was found indexed stays so until the list changes. */
  async #unindexedStreams(list: readonly PayingSeason[]): Promise<Set<number>> {
    const now = this.#engine.context.uptime();
    if (this.#unindexed?.list === list && now < this.#unindexed.until) return this.#unindexed.streams;
    const paying = new Set(list.flatMap(({ streams }) => streams));
    const streams = new Set<number>();
    for await (const tails of playerSeasons(this.#engine).tails())
      for (const { stream } of tails) if (paying.has(stream)) streams.add(stream);
    this.#unindexed = { list, streams, until: streams.size === 0 ? Infinity : now + UNINDEXED_KEPT_MS };
    return streams;
  }
}
