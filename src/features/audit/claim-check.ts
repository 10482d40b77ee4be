/** Works out each stored claim again from the revision that it names. */
import { isDeepStrictEqual } from "node:util";
import type { Context, Hold, Season } from "../../engine/index.ts";
import { isOwed, paysAlike } from "../../rules/rewards/payment.ts";
import type { Snapshot } from "../../rules/seasons/lifecycle.ts";
import { CLAIM, type Claim, claimKey, claimOf, claimPrefix, erasedClaimKey } from "../rewards/claim-documents.ts";
import { playerIdOf } from "../rewards/claims.ts";
import { type Reward, Rewards } from "../rewards/rewards.ts";
import { Mismatch } from "./mismatch.ts";

interface StoredClaim extends Claim {
  readonly key: string;
}

export class ClaimCheck {
  readonly #context: Context;
  readonly #season: Season;
  readonly #upTo: number;
  readonly #tick: () => Promise<void>;
  /** The revisions that claims name, once `checkAll` has seen them all. */
  #named: Set<number> | undefined;

  /** `upTo` is a revision of the catalog from before the ledger was read. Later claims are left for the next audit. */
  constructor(context: Context, season: Season, upTo: number, tick: () => Promise<void>) {
    this.#context = context;
    this.#season = season;
    this.#upTo = upTo;
    this.#tick = tick;
  }

  /** Every claim names a revision that was approved, and no player has two. Throws a `Mismatch`. */
  async checkAll(): Promise<void> {
    const { partitions, entry } = this.#season;
    const seen = partitions.map(({ index }) => new Uint8Array(index.playerCount));
    const named = new Set<number>();
    for await (const page of this.#pages()) {
      for (const { player, revision, key } of page) {
        named.add(revision);
        const [flags, number] = [seen[player % partitions.length], Math.floor(player / partitions.length)];
        const snapshot: Snapshot | undefined = entry.life.snapshots[revision - 1];
        if (!snapshot?.approval && !snapshot?.withdrawn)
          throw new Mismatch(`claim ${key} is of revision ${revision}, which was never approved`);
        if (flags?.[number] === undefined) throw new Mismatch(`claim ${key} names no player of the season`);
        if (flags[number]++ > 0) throw new Mismatch(`player number ${player} has two claims`);
        const playerId = playerIdOf(this.#season, player);
        // An erased player's claim keeps its old key until their erasure ends.
        const keys = [erasedClaimKey(entry.stream, player), claimKey(this.#season.seed, entry.stream, playerId ?? "")];
        if (playerId !== null && !keys.includes(key)) throw new Mismatch(`claim ${key} is filed under another player`);
      }
    }
    this.#named = named;
  }

  mayName(revision: number): boolean {
    return this.#named?.has(revision) ?? true;
  }

  /** The claims of one revision. A withdrawn one has lost its terms, so only their ranks can be checked. */
  async checkRevision(hold: Hold, { revision, approval, withdrawn }: Snapshot): Promise<void> {
    if ((!approval && !withdrawn) || !this.mayName(revision)) return;
    const rewards = new Rewards(hold, approval ?? { brackets: [] });
    const agrees = (claim: Claim, reward: Reward | undefined): boolean =>
      claim.rank === reward?.entry.rank &&
      isDeepStrictEqual(claim.finish, reward.finish) &&
      (!approval || (isOwed(reward) && paysAlike(claim, reward)));
    for await (const page of this.#pages()) {
      const claims = page.filter((claim) => claim.revision === revision);
      const due = rewards.ofPlayers(claims.map(({ player }) => ({ player, playerId: null })));
      const at = claims.findIndex((claim, i) => !agrees(claim, due[i]));
      if (at < 0) continue;
      const [claim, reward] = [claims[at], due[at]];
      const given = reward ? describe({ ...reward, rank: reward.entry.rank }) : "no rank";
      throw new Mismatch(`claim ${claim.key} has ${describe(claim)}, but revision ${revision} gives ${given}`);
    }
  }

  async *#pages(): AsyncGenerator<StoredClaim[]> {
    const pause = this.#context.pacer.start();
    for await (const page of this.#context.catalog.pages(CLAIM, claimPrefix(this.#season.entry.stream))) {
      yield page.flatMap((document) => {
        const claim = document.revision <= this.#upTo ? claimOf(document) : undefined;
        return claim ? { ...claim, key: document.key } : [];
      });
      await this.#tick();
      await pause();
    }
  }
}

function describe({
  rank,
  finish,
  bracket,
  teamBracket,
  amount = 0,
}: Omit<Reward, "entry"> & { rank: number }): string {
  const parts = [
    `rank ${rank}`,
    finish && `zone ${finish.zone} of cohort ${finish.cohort} in ${finish.division}`,
    bracket === undefined ? "no bracket" : `bracket ${bracket}`,
    teamBracket && `team bracket ${teamBracket}`,
  ];
  return `${parts.filter(Boolean).join(", ")} and amount ${amount}`;
}
