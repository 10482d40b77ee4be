import type { Entry } from "../../src/client/index.ts";

export function nameOf({ profile, player_id }: Entry): string {
  return profile?.display_name ?? player_id ?? "Hidden player";
}

export function initialsOf(name: string): string {
  return (name.match(/(?<![\p{L}\p{M}\p{N}])[\p{L}\p{N}]/gu) ?? []).slice(0, 2).join("");
}

/** A hue from the player's id, so that they have one colour wherever they appear. */
export function hueOf(playerId: string): number {
  return [...playerId].reduce((hue, letter) => (hue * 31 + letter.charCodeAt(0) * 47) % 360, 0);
}
