/**
 * Erases players from one season. The first commit hides them all, and files what is left to do in the same transaction.
 * The rest can be repeated: rewriting their rows, a few at a time, taking them out of the checkpoint and their claims, and
 * recording what the snapshots now hash to.
 */
import pLimit from "p-limit";
import {
  type Board,
  type CheckpointId,
  type Engine,
  eraseFromCheckpoint,
  MOST_TAIL_RECORDS,
  newestCheckpoint,
} from "../../../engine/index.ts";
import { Refusal } from "../../../rules/refusal.ts";
import { unpadded } from "../../../rules/scores/stand-in.ts";
import type { SeasonEntry } from "../../../rules/seasons/lifecycle.ts";
import type { DocumentChange } from "../../../store/store.ts";
import { perEngine } from "../../per-engine.ts";
import { claimKey, eraseClaim } from "../../rewards/claim-documents.ts";
import type { ReadableSeason } from "../../standings/stored-seasons.ts";
import { findMembers, numberIn } from "../lookup/members.ts";
import { rehashSnapshots } from "./rehash.ts";
import { planRewrites, rewrittenRows } from "./rewrites.ts";
import { planRenamings, type Renaming } from "./stand-ins.ts";
import { ErasureSteps } from "./steps.ts";
import { extendTrails, type Trail, trailOf } from "./trails.ts";

export const REMAINDER = "erasure remainder";
/** Rewrites of up to this many rows share transactions with other seasons'. Larger ones take turns. */
const FEW_ROWS = 4;
const CLAIMS_AT_ONCE = 1000;

/** What is left of an erasure in one season. A season has at most one, filed under its stream. */
export interface Remainder {
  readonly seasonId: string;
  readonly stream: number;
  /** The keys of the requests that it serves. */
  readonly request: string;
  readonly otherRequests?: readonly string[];
  /** With the stand-ins as rows spell them. */
  readonly renamings: readonly Renaming[];
  /** The keys of the players' claims. 0.1.0 wrote none: they follow from the id in its one request. */
  readonly claims?: readonly string[];
  /** The checkpoint that the season had when they were hidden. */
  readonly checkpoint?: CheckpointId;
}

/** A request that an erasure serves. */
export interface Served {
  readonly key: string;
  readonly isBatch: boolean;
}

const largeRewrites = perEngine(() => pLimit(1));

export class SeasonErasure {
  readonly #engine: Engine;
  readonly #board: Board;
  readonly #entry: SeasonEntry;
  readonly #steps: ErasureSteps;

  constructor(engine: Engine, board: Board, entry: SeasonEntry, author: string) {
    this.#engine = engine;
    this.#board = board;
    this.#entry = entry;
    this.#steps = new ErasureSteps(engine, board, entry, author);
  }

  /** Gives those of the players that the season knew. `requestsFor` gives the requests that name some. */
  async erase(playerIds: readonly string[], requestsFor: (playerIds: string[]) => Served[]): Promise<string[]> {
    const { players, store, ledger, catalog, spread } = this.#engine.context;
    const { seasonId, stream } = this.#entry;
    // So many would outgrow the table's tail, and editing the table first would be in vain.
    if (playerIds.length > MOST_TAIL_RECORDS && !spread.isSpread(this.#entry)) await this.#board.load(this.#entry);
    const season = await this.#steps.season();
    const asOf = season.version;
    const members = await findMembers(season, playerIds);
    if (members.length === 0) return [];
    if (await store.documents.get(REMAINDER, `${stream}`))
      throw new Refusal("unavailable", `another erasure has yet to end in ${seasonId}`);
    const known = members.map(({ id }) => id);
    const requests = requestsFor(known);
    let renamings = await planRenamings(this.#engine.context, season, members);
    // Release 0.1.0 reads stand-ins only with their padding, and may run beside an erasure of one player.
    if (requests.some(({ isBatch }) => isBatch))
      renamings = renamings.map(({ partition, player, standIn }) => ({
        partition,
        player,
        standIn: unpadded(standIn),
      }));
    const [request, ...otherRequests] = requests.map(({ key }) => key);
    const claims = season.entry.life.snapshots.length > 0 ? this.#claimKeys(known) : [];
    const checkpoint = await newestCheckpoint(store, stream);
    const remainder: Remainder = { seasonId, stream, request, otherRequests, renamings, claims, checkpoint };

    const trails = renamings.map(trailOf);
    const byNumber = new Map(trails.map((trail) => [numberIn(season, trail), trail]));
    const leaving = members.map((member) => byNumber.get(numberIn(season, member)) as Trail);
    // Histories are read before any writer is held. The step reads only what has come since.
    await extendTrails(ledger, season, trails);
    const content = async (now: ReadableSeason): Promise<{ documents: DocumentChange[] }> => {
      if (isOvertaken(now, asOf)) throw new Refusal("unavailable", `${seasonId} changed meanwhile`);
      // The tombstone must cover every record that is hidden, and one may be dated after the request.
      const tombstones = known.flatMap((id, i) =>
        players.isErased(id, leaving[i].newestAt) ? [] : players.erasureChange(id, leaving[i].newestAt),
      );
      return { documents: [{ kind: REMAINDER, key: `${stream}`, body: JSON.stringify(remainder) }, ...tombstones] };
    };
    await this.#steps.commit({ trails, leaving: new Set(leaving), content });
    await catalog.refresh();
    await this.finish(remainder, known, trails);
    return known;
  }

  async finish(
    remainder: Remainder,
    playerIds: readonly string[],
    trails = remainder.renamings.map(trailOf),
  ): Promise<void> {
    const { context } = this.#engine;
    const { store, ledger, loadedSeasons } = context;
    const { stream } = this.#entry;
    await extendTrails(ledger, await this.#steps.season(), trails);
    const pause = context.pacer.start();
    for (const rewrite of planRewrites(trails)) {
      const step = {
        trails: [...rewrite.trails],
        content: (now: ReadableSeason) => rewrittenRows(ledger, now, rewrite),
      };
      const run = (): Promise<void> => this.#steps.commit(step);
      await (rewrite.rows.length > FEW_ROWS ? largeRewrites(this.#engine)(run) : run());
      await pause();
    }

    const season = await this.#steps.season();
    // The store voids the checkpoints of a stream that is rewritten, but those of partitions are filed under the season's.
    if (season.partitions.length > 1) await store.checkpoints.void(stream, season.position.main.records - 1);
    const { checkpoint } = remainder;
    const isKept = checkpoint && (await eraseFromCheckpoint(context, this.#entry, checkpoint, trails));
    const loaded = loadedSeasons.peek(stream);
    if (loaded) loaded.checkpointed = isKept ? checkpoint.covers : 0;

    const wasApproved = season.entry.life.snapshots.some(({ approval, withdrawn }) => approval ?? withdrawn);
    const claims = wasApproved ? [...(remainder.claims ?? this.#claimKeys(playerIds))] : [];
    while (claims.length > 0)
      await Promise.all(claims.splice(0, CLAIMS_AT_ONCE).map((key) => eraseClaim(context, season.entry, key)));
    await rehashSnapshots(this.#engine, this.#board, await this.#steps.season());
    await store.documents.write([{ kind: REMAINDER, key: `${stream}`, body: null }]);
  }

  #claimKeys(playerIds: readonly string[]): string[] {
    return playerIds.map((playerId) => claimKey(this.#board.entry.seed, this.#entry.stream, playerId));
  }
}

/** Another erasure changes the neighbours' ids, and a new snapshot may hold a neighbour who has only just joined. */
function isOvertaken({ milestones, entry }: ReadableSeason, asOf: number): boolean {
  return milestones.erased > asOf || entry.life.snapshots.some(({ version }) => version > asOf);
}
