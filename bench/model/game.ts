/** What a simulated game says about its players, besides their scores. All of it follows from a player's number. */
import { idText } from "./ids.ts";
import type { Span } from "./standings.ts";
import { WORKLOADS } from "./workloads.ts";

export const GAME = WORKLOADS.game;

/** Each value holds a run of players by number, so that a segment can be audited as a board of its own. */
const SEGMENTS = {
  region: ["na-east", "na-west", "eu-west", "eu-east", "asia", "oceania", "latam", "africa"],
  platform: ["pc", "console", "mobile"],
};
export type SegmentName = keyof typeof SEGMENTS;
export const SEGMENT_NAMES = Object.keys(SEGMENTS) as SegmentName[];

export function segmentValue(name: SegmentName, player: number, players: number): string {
  return SEGMENTS[name][Math.floor((player * SEGMENTS[name].length) / players)];
}

/** The players who share this one's value. */
export function segmentSpan(name: SegmentName, player: number, players: number): Span {
  const values = SEGMENTS[name].length;
  const index = Math.floor((player * values) / players);
  return { from: Math.ceil((index * players) / values), to: Math.ceil(((index + 1) * players) / values) };
}

export function profileOf(player: number): { display_name: string; avatar_url: string } {
  const avatar_url = `https://avatars.example.com/${idText(GAME.playerIds, player)}.png`;
  return { display_name: `Simulated ${player}`, avatar_url };
}

/** As JSON. */
export function metadataOf(event: number): string {
  return `{"map":"harbor","kills":${event % 31}}`;
}
