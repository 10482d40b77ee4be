import type { JSX } from "preact";
import { hrefOf } from "../state/route.ts";

/** Leads to a player's history. */
export function PlayerLink({ season, id }: { readonly season: string; readonly id: string | null }): JSX.Element {
  if (id === null) return <span class="note">Erased</span>;
  return (
    <a href={hrefOf({ view: "moderation", target: season, player: id })}>
      <bdi>{id}</bdi>
    </a>
  );
}
