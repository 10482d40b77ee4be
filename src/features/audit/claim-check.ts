/** Works out each stored claim again from the revision that it names, and counts them against their counters. */

import { isDeepStrictEqual } from "node:util";
import { type Context, fetching, type Held, seasonKey } from "../../engine/index.ts";
import { isOwed, paysAlike } from "../../rules/rewards/payment.ts";
import type { Snapshot } from "../../rules/seasons/lifecycle.ts";
import { playerIdsIn } from "../holders/gathered-season.ts";
import type { LiveSeason } from "../holders/live-season.ts";
import {
  type ClaimCount,
  type CountedClaim,
  counterKey,
  NO_CLAIMS,
  readCounts,
  withClaim,
} from "../rewards/claim-counts.ts";
import {
  CLAIM,
  CLAIMED_SEASON,
  type Claim,
  claimKey,
  claimOf,
  claimPrefix,
  erasedClaimKey,
} from "../rewards/claim-documents.ts";
import { type Reward, Rewards } from "../rewards/rewards.ts";
import { Mismatch } from "./mismatch.ts";

interface StoredClaim extends CountedClaim {
  readonly key: string;
}

export class ClaimCheck {
  readonly #context: Context;
  readonly #season: LiveSeason;
  readonly #upTo: number;
  readonly #tick: () => Promise<void>;
  /** The revisions that claims name, once `checkAll` has seen them all. */
  #named: Set<number> | undefined;

  /** `upTo` is a revision of the catalog from before the ledger was read. Later claims are left for the next audit. */
  constructor(context: Context, season: LiveSeason, upTo: number, tick: () => Promise<void>) {
    this.#context = context;
    this.#season = season;
    this.#upTo = upTo;
    this.#tick = tick;
  }

  /** Every claim that was counted is there, and every claim was counted. Throws a `Mismatch`. */
  async checkCounts(): Promise<void> {
    const { entry } = this.#season;
    // A claim and its count are written together, so what is read first is there when the rest is read.
    const claimed = await this.#context.store.documents.get(CLAIMED_SEASON, seasonKey(entry));
    const counts = await readCounts(this.#context, entry.stream);
    if (counts.size === 0 && Number(claimed?.body) === entry.stream)
      throw new Mismatch("rewards were claimed, but the counters of the claims are gone");
    const found = new Map<string, ClaimCount>();
    for await (const page of this.#context.catalog.pages(CLAIM, claimPrefix(entry.stream))) {
      for (const document of page) {
        const claim = claimOf(document) as CountedClaim | undefined;
        if (!claim) continue;
        const key = counterKey(entry.stream, claim.player);
        if (claim.serial <= (counts.get(key)?.claims ?? 0))
          found.set(key, withClaim(found.get(key) ?? NO_CLAIMS, claim.player));
        else if (document.revision <= this.#upTo) throw new Mismatch(`claim ${document.key} was never counted`);
      }
      await this.#tick();
    }
    const differing = [...counts].flatMap(([key, count]) => {
      const stored = found.get(key) ?? NO_CLAIMS;
      const [missing, player] = [count.claims - stored.claims, count.playerSum - stored.playerSum];
      return missing === 0 && player === 0 ? [] : { key, missing, player };
    });
    if (differing.length === 0) return;
    const missing = differing.reduce((total, counter) => total + Math.max(0, counter.missing), 0);
    const alone = differing.find((counter) => counter.missing === 1);
    if (missing === 0) throw new Mismatch(`the claims of counter ${differing[0].key} are not those that it counted`);
    throw new Mismatch(
      `${missing} claim(s) were made and are gone${alone ? `, among them that of player number ${alone.player}` : ""}`,
    );
  }

  /** Every claim names a revision that was approved, and no player has two. Throws a `Mismatch`. */
  async checkAll(): Promise<void> {
    const { partitions, entry } = this.#season;
    const seen = partitions.map((one) => new Uint8Array(("index" in one ? one.index : one).playerCount));
    const named = new Set<number>();
    for await (const page of this.#pages()) {
      const places = page.map(({ player }) => ({
        partition: player % partitions.length,
        player: Math.floor(player / partitions.length),
      }));
      const stranger = places.findIndex(({ partition, player }) => seen[partition]?.[player] === undefined);
      if (stranger >= 0) throw new Mismatch(`claim ${page[stranger].key} names no player of the season`);
      const playerIds = await playerIdsIn(this.#season, places);
      for (const [i, { player, revision, key }] of page.entries()) {
        named.add(revision);
        const snapshot: Snapshot | undefined = entry.life.snapshots[revision - 1];
        if (!snapshot?.approval && !snapshot?.withdrawn)
          throw new Mismatch(`claim ${key} is of revision ${revision}, which was never approved`);
        if (seen[places[i].partition][places[i].player]++ > 0)
          throw new Mismatch(`player number ${player} has two claims`);
        const playerId = playerIds[i];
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
  async checkRevision(hold: Held, { revision, approval, withdrawn }: Snapshot): Promise<void> {
    if ((!approval && !withdrawn) || !this.mayName(revision)) return;
    const rewards = new Rewards(hold, approval ?? { brackets: [] });
    const agrees = (claim: Claim, reward: Reward | undefined): boolean =>
      claim.rank === reward?.entry.rank &&
      isDeepStrictEqual(claim.finish, reward.finish) &&
      (!approval || (isOwed(reward) && paysAlike(claim, reward)));
    for await (const page of this.#pages()) {
      const claims = page.filter((claim) => claim.revision === revision);
      const due = await fetching(() => rewards.ofPlayers(claims.map(({ player }) => ({ player, playerId: null }))));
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
        return claim ? { ...(claim as CountedClaim), key: document.key } : [];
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
