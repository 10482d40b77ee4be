import type { SentSettings } from "../../src/client/index.ts";

export interface StartingPoint {
  readonly title: string;
  readonly summary: string;
  readonly settings: SentSettings;
}

export const STARTING_POINTS: readonly StartingPoint[] = [
  { title: "High score", summary: "Each player's best score, highest first.", settings: {} },
  {
    title: "Lap times",
    summary: "Each player's fastest time. A tie goes to whoever set it first.",
    settings: { order: "asc", decimals: 3, display: "time", ties: "earliest" },
  },
  {
    title: "Weekly league",
    summary: "Points add up for a week, in cohorts that promote and demote.",
    settings: {
      operator: "sum",
      schedule: { every: "week" },
      league: { divisions: ["bronze", "silver", "gold"], size: 30, promote: 5, demote: 5 },
    },
  },
  {
    title: "Clan war",
    summary: "Each week, clans are ranked by the points of their ten best members.",
    settings: {
      operator: "sum",
      schedule: { every: "week" },
      segments: ["clan"],
      teams: { segment: "clan", best: 10, brackets: [{ name: "winning clan", max_rank: 1 }] },
    },
  },
  {
    title: "Championship",
    summary: "Points for each player's place on other boards, once those are approved.",
    settings: { operator: "sum", series: { sources: ["round-*"], points: [25, 18, 15, 12, 10, 8, 6, 4, 2, 1] } },
  },
];
