/** Making and listing claims. claim-documents.ts says how they are stored. */
import { type Board, type Engine, fetching, SEASON, seasonKey } from "../../engine/index.ts";
import { mapAll } from "../../index/query/miss.ts";
import { Refusal } from "../../rules/refusal.ts";
import { isOwed, paysAlike } from "../../rules/rewards/payment.ts";
import { newestApproved, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { type ReadableSeason, readable, readableEntry } from "../standings/stored-seasons.ts";
import { readRewards } from "./approved-rewards.ts";
import { countClaim } from "./claim-counts.ts";
import {
  CLAIM,
  CLAIMED_SEASON,
  type Claim,
  claimKey,
  claimOf,
  claimPrefix,
  readSlot,
  slotChange,
} from "./claim-documents.ts";
import type { Reward } from "./rewards.ts";

/** A page ends after looking at this many claims, even if few of them differ. */
const MOST_EXAMINED = 50_000;
const CLAIMS_PER_READ = 1000;

export interface ClaimRequest {
  readonly playerId: string;
  readonly claimId: string;
  readonly by: string;
}

/** What a player could claim from a season now, apart from whether they have. */
export type Owed = Omit<Claim, "claimId" | "at" | "by">;

/**
 * The write succeeds only if the player's key, the season and the board are as they were when it was decided. A player
 * whose ids were merged may be owed under several. Each claim takes one of those rewards, their own first.
 */
export async function claimReward(
  engine: Engine,
  board: Board,
  entry: SeasonEntry,
  { playerId, claimId, by }: ClaimRequest,
): Promise<{ status: "claimed" | "duplicate"; claim: Claim; earnedBy: string }> {
  const { context, boards } = engine;
  const { documents } = context.store;
  const [{ seasonId, stream }, key] = [entry, seasonKey(entry)];
  for (; ; await context.catalog.refresh()) {
    const playerIds = [playerId, ...(await context.merges.read(playerId)).oldIds];
    const [stored, claimedSeason, ...slots] = await Promise.all([
      documents.get(SEASON, key),
      documents.get(CLAIMED_SEASON, key),
      ...playerIds.map((id) => readSlot(context, claimKey(board.entry.seed, stream, id))),
    ]);
    for (const [i, { claim }] of slots.entries())
      if (claim?.claimId === claimId) return { status: "duplicate", claim, earnedBy: playerIds[i] };
    if (slots.every(({ claim }) => claim)) throw alreadyClaimed(seasonId);
    const now = stored && (JSON.parse(stored.body as string) as SeasonEntry);
    if (!stored || now?.stream !== stream || now.life.expired)
      throw new Refusal("season_not_found", `there is no season ${seasonId}`);
    if (claimedSeason && Number(claimedSeason.body) !== stream)
      throw new Refusal("no_reward", `an earlier ${seasonId} was paid, and retention has deleted its claims`);
    if (!newestApproved(now.life)) throw new Refusal("no_reward", `${seasonId} has no approved revision`);

    const boardUnchanged = boards.entries.check(board.entry.name);
    const season = await readableEntry(engine, board, entry);
    const owedToEach = await Promise.all(playerIds.map((id) => owedTo(engine, season, id)));
    const open = slots.findIndex(({ claimed }, i) => !claimed && owedToEach[i]);
    if (open < 0 && slots.some(({ claim }, i) => claim || owedToEach[i])) throw alreadyClaimed(seasonId);
    if (open < 0) throw new Refusal("no_reward", `the player is owed nothing in ${seasonId}`);
    const [slot, owed] = [slots[open], owedToEach[open] as Owed];
    const [claim, counted] = await countClaim(context, stream, { ...owed, claimId, at: context.clock(), by });
    const written = await documents.write([
      slotChange(slot, claim),
      counted,
      { kind: SEASON, key, body: null, expect: stored.revision, checkOnly: true },
      boardUnchanged,
      ...(claimedSeason ? [] : [{ kind: CLAIMED_SEASON, key, body: `${stream}` }]),
    ]);
    if (written) return { status: "claimed", claim, earnedBy: playerIds[open] };
  }
}

function alreadyClaimed(seasonId: string): Refusal {
  return new Refusal("already_claimed", `the player's reward in ${seasonId} was claimed with another claim_id`);
}

/** By the season's newest approved revision. */
export async function owedTo(engine: Engine, season: ReadableSeason, playerId: string): Promise<Owed | undefined> {
  const snapshot = newestApproved(season.entry.life);
  const reward = snapshot && (await readRewards(engine, season, snapshot, (rewards) => rewards.ofPlayer(playerId)));
  if (!reward || !isOwed(reward)) return undefined;
  // A revision that is rebuilt while an erasure is under way still has the id, so the live season is asked too.
  if ((await fetching(() => playerIdOf(season, reward.entry.player))) === null) return undefined;
  const { entry, amount = 0, ...rest } = reward;
  return { player: entry.player, revision: snapshot.revision, rank: entry.rank, amount, ...rest };
}

/** Null if the player was erased. Over a table it may miss. */
export function playerIdOf(season: ReadableSeason, player: number): string | null {
  const { partitions } = season.rules;
  return season.playerId(player % partitions, Math.floor(player / partitions));
}

export interface ListedClaim extends Claim {
  readonly key: string;
  readonly playerId: string | null;
  /** With `differing`: the player's reward in the newest approved revision, if they are ranked there. */
  readonly current?: Reward;
}

export interface ClaimQuery {
  readonly cursor?: string;
  readonly limit: number;
  readonly differing: boolean;
}

/** In the order of their keys, which is the same on every node. */
export async function claimPage(
  engine: Engine,
  season: ReadableSeason,
  { cursor, limit, differing }: ClaimQuery,
): Promise<{ claims: ListedClaim[]; next: string | null }> {
  const { store, pacer } = engine.context;
  const prefix = claimPrefix(season.entry.stream);
  if (cursor !== undefined && !cursor.startsWith(prefix))
    throw new Refusal("invalid_cursor", `the cursor is not from the claims of ${season.seasonId}`);
  const size = differing ? CLAIMS_PER_READ : limit + 1;
  const claims: ListedClaim[] = [];
  const pause = pacer.start();
  for (let after = cursor, examined = size; ; examined += size) {
    const documents = await store.documents.list(CLAIM, { prefix, after, limit: size });
    // A claim may be of a revision, and so of a player, that this node has yet to hear of.
    const now = store.shared ? (await readable(engine, season.seasonId)).season : season;
    const stored = documents.flatMap((document) => {
      const claim = claimOf(document);
      return claim ? { ...claim, key: document.key } : [];
    });
    const page = await fetching(() =>
      mapAll(stored, (claim) => ({ ...claim, playerId: playerIdOf(now, claim.player) })),
    );
    claims.push(...(differing ? await thoseDiffering(engine, now, page) : page));
    if (claims.length > limit) return { claims: claims.slice(0, limit), next: claims[limit - 1].key };
    if (documents.length < size) return { claims, next: null };
    after = documents[size - 1].key;
    if (examined >= MOST_EXAMINED) return { claims, next: after };
    await pause();
  }
}

/** If the only approval has been withdrawn, nobody is owed anything, and so every claim differs. */
async function thoseDiffering(engine: Engine, season: ReadableSeason, claims: ListedClaim[]): Promise<ListedClaim[]> {
  const snapshot = newestApproved(season.entry.life);
  const older = claims.filter(({ revision }) => revision !== snapshot?.revision);
  if (!snapshot || older.length === 0) return older;
  const current = await readRewards(engine, season, snapshot, (rewards) => rewards.ofPlayers(older));
  return older.flatMap((claim, i) => (paysAlike(claim, current[i]) ? [] : { ...claim, current: current[i] }));
}
