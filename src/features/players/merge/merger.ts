/**
 * A merge is filed in the catalog, and then carried out in steps that can be repeated, by any node:
 *
 *     link the ids ─► share privacy ─► fence the writers ─► share bans ─► move each season's history ─► mark it complete
 *
 * After the fence, no season can meet the old id for the first time, so the list of seasons that know it is final.
 */
import { type Engine, ERASED, sleep } from "../../../engine/index.ts";
import type { Merge, StoredLink } from "../../../rules/links.ts";
import { Refusal } from "../../../rules/refusal.ts";
import { boardOf } from "../../../rules/seasons/season-id.ts";
import type { Document } from "../../../store/store.ts";
import { type MergeRequest, planMerge } from "./link-ids.ts";
import { shareProfile } from "./privacy.ts";
import { type SeasonChange, SeasonMoves } from "./season-moves.ts";

/** A merge that is not complete after this long is taken up again. */
const RETRY_MS = 5000;
/** A sound node of a cluster has heard of a merge by then, and so loses no commit to the fence. */
const SPREAD_MS = 300;
const MERGES_PER_ROUND = 100;

export interface MergeResult {
  readonly status: "merged" | "duplicate" | "dry_run";
  readonly into: string;
  readonly seasons: SeasonChange[];
}

export class Merger {
  readonly #engine: Engine;
  readonly #stopping: AbortSignal;

  constructor(engine: Engine, stopping: AbortSignal) {
    this.#engine = engine;
    this.#stopping = stopping;
  }

  async preview(request: MergeRequest): Promise<MergeResult> {
    const { merge, into } = await planMerge(this.#engine, request);
    if (!into) return { status: "duplicate", into: merge.into, seasons: [] };
    return { status: "dry_run", into: merge.into, seasons: await this.#moves(merge).preview() };
  }

  async merge(request: MergeRequest): Promise<MergeResult> {
    const { context, writer } = this.#engine;
    const { catalog, merges, players, store } = context;
    if (await store.tables.hasOldWriter())
      throw new Refusal("conflict", "a node of release 0.1.0 still takes writes; upgrade every node before merging");
    for (;;) {
      if (writer.refusal) throw writer.refusal;
      const since = catalog.revision;
      const { merge, from, into } = await planMerge(this.#engine, request);
      if (!into) return { status: "duplicate", into: merge.into, seasons: await this.#finish(from) };
      // A history must have arrived before it moves on.
      for (const oldId of from.oldIds) await this.#finish(await merges.read(oldId));
      await this.#moves(merge).refuseIfTooLarge();
      const bans = context.wideBans.sharedBetween(context, [merge.from, ...from.oldIds], [merge.into, ...into.oldIds]);
      const keys = [merge.from, merge.into].map((playerId) => `${players.keyOf(playerId)}/`);
      const erased = { kind: ERASED, since, conflicts: ({ key }: Document) => keys.some((own) => key.startsWith(own)) };
      if (
        await catalog.documents.writeUnless([...bans, ...merges.filing(merge, from, into, merge.at + RETRY_MS)], erased)
      )
        return { status: "merged", into: merge.into, seasons: await this.#finish(await merges.read(merge.from)) };
    }
  }

  /** Takes up the merges that are due by a time. One that fails holds up no other. */
  async resume(dueBy: number): Promise<void> {
    const { catalog, merges, clock, log } = this.#engine.context;
    const attempts = (await merges.due(dueBy, MERGES_PER_ROUND)).map((link) =>
      this.#finish(link).catch(async (error) => {
        if (error.code === "player_erased") return;
        log.warn({}, `a merge will be tried again: ${error.message}`);
        await catalog.documents.write([merges.rescheduling(link, clock() + RETRY_MS)]);
      }),
    );
    await Promise.all(attempts);
  }

  async #finish(link: StoredLink): Promise<SeasonChange[]> {
    const { catalog, merges, players, store } = this.#engine.context;
    const { merge } = link;
    if (!merge || !link.pending) return [];
    await catalog.refresh();
    const { fenceRevision } = players;
    // The erasure takes both ids, and waits for their merge to end.
    if (players.isErased(merge.from, 0) || players.isErased(merge.into, 0)) {
      await catalog.documents.write([merges.rescheduling(link, null)]);
      throw new Refusal("player_erased", "the player is being erased");
    }
    await shareProfile(this.#engine, merge);
    if (store.shared) await sleep(SPREAD_MS);
    await store.ledger.fence(fenceRevision);
    await this.#shareBans(merge, link);
    const seasons = await this.#moves(merge).carryOut();
    await catalog.documents.write([merges.rescheduling(link, null)]);
    return seasons;
  }

  /** Shares the bans that were recorded as the merge was filed, and brings all to the seasons in memory. */
  async #shareBans({ from, into }: Merge, { oldIds }: StoredLink): Promise<void> {
    const { boards, context, writer } = this.#engine;
    const { catalog, merges, wideBans } = context;
    await catalog.refresh();
    const oldSide = [from, ...oldIds];
    const newSide = [into, ...(await merges.read(into)).oldIds].filter((id) => !oldSide.includes(id));
    const missing = wideBans.sharedBetween(context, oldSide, newSide);
    if (missing.length > 0) await catalog.write(missing);
    const names = new Set(wideBans.ofPlayer(into).map(({ adjustment }) => boardOf(adjustment.inheritedFrom ?? "")));
    for (const name of names) if (boards.entries.get(name)) await writer.bans.copyAfterBan(await boards.get(name));
  }

  #moves(merge: Merge): SeasonMoves {
    return new SeasonMoves(this.#engine, merge, this.#stopping);
  }
}
