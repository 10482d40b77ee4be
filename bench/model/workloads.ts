import { type IdShape, numbered, RANDOM_16, UUID } from "./ids.ts";
import { uniform } from "./scramble.ts";

export interface Workload {
  readonly playerIds: IdShape;
  readonly eventIds: IdShape;
  readonly operator: "best" | "sum";
  readonly ties: "shared" | "earliest";
  readonly eventsPerBatch: number;
  readonly ranksPerBatch: number;
  /** Whether events carry a match id and metadata. */
  readonly extras: boolean;
  firstScore(player: number): number;
}

export const FIRST_SCORES_BELOW = 1_000_000;
const CROWDED_SCORE = 1000;

/** Half of the players are in the lowest eighth of the scores. */
function skewed(player: number): number {
  const draw = uniform(player, 1);
  return Math.floor(FIRST_SCORES_BELOW * draw * draw * draw);
}

function crowded(player: number): number {
  return player % 5 === 0 ? CROWDED_SCORE : skewed(player);
}

function bell(player: number): number {
  return 25 * Math.floor(4000 * (uniform(player, 2) + uniform(player, 3) + uniform(player, 4)));
}

const SKEWED: Workload = {
  playerIds: RANDOM_16,
  eventIds: UUID,
  operator: "best",
  ties: "shared",
  eventsPerBatch: 1000,
  ranksPerBatch: 100,
  extras: false,
  firstScore: skewed,
};
const COMMON_PREFIX = numbered("studio-game-production-player-");

export const WORKLOADS = {
  skewed: SKEWED,
  "one-score": { ...SKEWED, firstScore: crowded },
  uuid: { ...SKEWED, playerIds: UUID },
  prefix: { ...SKEWED, playerIds: COMMON_PREFIX },
  earliest: { ...SKEWED, ties: "earliest" },
  "one-score-prefix": { ...SKEWED, playerIds: COMMON_PREFIX, firstScore: crowded },
  "uuid-earliest": { ...SKEWED, playerIds: UUID, ties: "earliest" },
  game: { ...SKEWED, playerIds: numbered("7656119"), operator: "sum" },
  /** For reporting only. Tuning on it would spoil it. */
  "held-out": {
    playerIds: numbered("7656", ["", "_pc", "_console", "_mobile_guest_account"]),
    eventIds: numbered("result_", ["_a", "_overtime"]),
    operator: "sum",
    ties: "shared",
    eventsPerBatch: 250,
    ranksPerBatch: 40,
    extras: true,
    firstScore: bell,
  },
} satisfies Record<string, Workload>;

export type WorkloadName = keyof typeof WORKLOADS;

const DESCRIPTIONS: Record<WorkloadName, string> = {
  skewed: "random 16-byte ids, and half of the players in the lowest eighth of the scores",
  "one-score": "a fifth of the players on one score",
  uuid: "player ids that are UUIDs",
  prefix: "player ids that share their first 30 bytes",
  earliest: "ties go to whoever was first",
  "one-score-prefix": "one-score and prefix at once",
  "uuid-earliest": "uuid and earliest at once",
  game: "17-digit player ids, on a sum board",
  "held-out": "never tuned for: mixed ids, bell-shaped scores, sum, smaller batches, match ids and metadata",
};

export function describeWorkloads(): string {
  const lines = Object.entries(DESCRIPTIONS).map(([name, description]) => `  ${name.padEnd(20)}${description}`);
  return ["Workloads: UUID event ids, best scores and shared ties, unless it says otherwise", ...lines].join("\n");
}

/** The settings of a board for this workload. */
export function rulesOf({ operator, ties }: Workload): Pick<Workload, "operator" | "ties"> {
  return { operator, ties };
}
