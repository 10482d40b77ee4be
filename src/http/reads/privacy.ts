/** Who may be named to whom. Profiles are looked up at each read, so going private also holds in old versions. */

import type { Gateway } from "../../engine/gateway.ts";
import { STALE_SECONDS } from "../../engine/gateway.ts";
import type { ShownProfile } from "../../engine/publish/profile-text.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Grant } from "../auth/principal.ts";

export class Privacy {
  readonly #grant: Grant;
  /** A node that has lost touch with the database cannot know who has gone private, so it takes everyone to have. */
  readonly #hidesAll: boolean;
  readonly #gateway: Gateway;

  constructor(gateway: Gateway, grant: Grant) {
    this.#gateway = gateway;
    this.#grant = grant;
    this.#hidesAll = grant.kind !== "full" && gateway.freshnessSeconds() > STALE_SECONDS;
  }

  hides(playerId: string | null, profile: ShownProfile | undefined): boolean {
    return (this.#hidesAll || profile?.private === true) && !this.#trusts(playerId);
  }

  /**
   * For each player asked about by id, whether to answer as if they were unranked: a null id on the answer would
   * hide nothing from the one who asked. Undefined when that is nobody.
   */
  withheld(playerIds: readonly string[]): boolean[] | undefined {
    if (this.#grant.kind === "full") return undefined;
    if (this.#hidesAll && playerIds.some((playerId) => !this.#trusts(playerId))) {
      throw new Refusal("unavailable", "this node is behind, and cannot tell who is private");
    }
    return this.#gateway.profiles(playerIds)?.map((profile, i) => this.hides(playerIds[i], profile));
  }

  /** Equal for any two readers who are shown the same, so that they can share an answer. */
  get view(): string {
    if (this.#grant.kind === "full") return "full";
    const others = this.#hidesAll ? "nobody" : "public";
    if (this.#grant.kind === "public") return others;
    const { playerId } = this.#grant;
    const hiddenFromOthers = this.#hidesAll || this.#gateway.profiles([playerId])?.[0]?.private;
    return hiddenFromOthers ? `${others} and ${JSON.stringify(playerId)}` : others;
  }

  #trusts(playerId: string | null): boolean {
    return this.#grant.kind === "full" || (this.#grant.kind === "player" && this.#grant.playerId === playerId);
  }
}
