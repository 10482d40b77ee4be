import { setTimeout as sleep } from "node:timers/promises";
import type { Board, Client, SentEvent, SentSettings } from "../client/index.ts";
import { findBoard } from "./board-lookup.ts";

export interface DemoOptions {
  readonly board?: string;
  readonly players?: number;
  readonly eventsPerSecond?: number;
  /** Called once every player is on the board. */
  readonly onFilled?: () => void;
}

const RULESET = "simulated";
const SETTINGS: SentSettings = {
  operator: "sum",
  ties: "earliest",
  public: true,
  segments: ["region", "clan"],
  teams: { segment: "clan", best: 10, brackets: [{ name: "Top clan", max_rank: 1 }] },
  rulesets: [RULESET],
  tiers: [
    { name: "Champion", max_rank: 3 },
    { name: "Gold", top_percent: 10 },
    { name: "Silver", top_percent: 40 },
  ],
  brackets: [
    { name: "Winner", max_rank: 1 },
    { name: "Top ten", max_rank: 10 },
  ],
};
const LEAGUE_BOARD = "demo-league";
const LEAGUE_SETTINGS: SentSettings = {
  operator: "sum",
  ties: "earliest",
  public: true,
  rulesets: [RULESET],
  league: { divisions: ["bronze", "silver", "gold"], size: 20, promote: 7, demote: 4 },
  prizes: [100, 50, 25],
  grace_seconds: 0,
  auto_approve: true,
  retention_days: 1,
};
const LEAGUE_PLAYERS = 200;
const LEAGUE_EVENTS_PER_TICK = 5;
const LEAGUE_SEASON_MS = 120_000;
/** The first seasons are short, so that every division soon has players. */
const [SHORT_SEASONS, SHORT_SEASON_MS] = [2, 2000];
const CLANS = ["Amber", "Cobalt", "Crimson", "Jade", "Onyx"].flatMap((colour) =>
  ["Guard", "Pack", "Raiders", "Tide", "Wings"].map((band) => `${colour} ${band}`),
);
const REGIONS = ["EU", "NA", "APAC", "LATAM"];
const TRAITS = "Swift Quiet Lucky Frosty Brave Neon Rusty Cosmic Sly Mighty Misty Wild Solar Tiny Iron Jolly".split(
  " ",
);
const ANIMALS = "Otter Falcon Badger Lynx Heron Gecko Walrus Mantis Yak Raven Koala Squid Bison Moth Fox".split(" ");
const TICK_MS = 250;
const FILL_BATCH = 5000;
const PROFILES_PER_TICK = 50;

/** Fills a public board with simulated players and keeps them playing. Resolves once the signal aborts. */
export function playDemo(client: Client, signal: AbortSignal, options: DemoOptions = {}): Promise<void> {
  return untilAborted(play(client, signal, options), signal);
}

/** Keeps some of the same players in a public league, whose seasons last minutes. Resolves once the signal aborts. */
export function playDemoLeague(client: Client, signal: AbortSignal): Promise<void> {
  return untilAborted(playLeague(client, signal), signal);
}

async function untilAborted(playing: Promise<never>, signal: AbortSignal): Promise<void> {
  try {
    await playing;
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

async function play(client: Client, signal: AbortSignal, options: DemoOptions): Promise<never> {
  const { board = "demo", players = 500, eventsPerSecond = 60, onFilled } = options;
  const send = async (events: SentEvent[]): Promise<void> => {
    for (let start = 0; start < events.length; start += FILL_BATCH) {
      const body = { events: events.slice(start, start + FILL_BATCH) };
      await client.call("applyScores", { params: { season: board }, body }, { signal });
    }
  };
  // A demo board that an earlier release made has no clans.
  const hasClans = (await claimBoard(client, board, SETTINGS)).segments.includes("clan");
  const matchOf = (player: number): SentEvent => {
    const clan = CLANS[player % CLANS.length];
    return { ...resultOf(player), segments: { region: REGIONS[player % REGIONS.length], ...(hasClans && { clan }) } };
  };
  for (let start = 0; start < players; start += FILL_BATCH) {
    await send(times(Math.min(FILL_BATCH, players - start), (i) => matchOf(start + i)));
  }
  onFilled?.();
  for (let tick = 0; ; tick++) {
    const dueBy = (ticks: number): number => Math.floor((ticks * TICK_MS * eventsPerSecond) / 1000);
    const firstUnnamed = tick * PROFILES_PER_TICK;
    await Promise.all([
      sleep(TICK_MS, undefined, { signal }),
      // Players with low numbers play only a little more often than the next, so that the top is a close race.
      send(
        times(dueBy(tick + 1) - dueBy(tick), () =>
          matchOf(Math.floor(Math.abs(Math.random() - Math.random()) * players)),
        ),
      ),
      ...times(Math.min(PROFILES_PER_TICK, players - firstUnnamed), (i) =>
        putProfile(client, firstUnnamed + i, signal),
      ),
    ]);
  }
}

async function playLeague(client: Client, signal: AbortSignal): Promise<never> {
  const send = (events: SentEvent[]): Promise<unknown> =>
    client.call("applyScores", { params: { season: LEAGUE_BOARD }, body: { events } }, { signal });
  await claimBoard(client, LEAGUE_BOARD, LEAGUE_SETTINGS);
  for (let played = 0; ; played++) {
    await send(times(LEAGUE_PLAYERS, resultOf));
    const endsAt = performance.now() + (played < SHORT_SEASONS ? SHORT_SEASON_MS : LEAGUE_SEASON_MS);
    while (performance.now() < endsAt) {
      await sleep(TICK_MS, undefined, { signal });
      await send(times(LEAGUE_EVENTS_PER_TICK, () => resultOf(Math.floor(Math.random() * LEAGUE_PLAYERS))));
    }
    const { season_id } = await client.top(LEAGUE_BOARD, { limit: 1 });
    await client.call("closeSeason", { params: { season: season_id }, body: {} }, { signal });
  }
}

/** Creates a demo board. A real board of the same name must not be made public or filled with simulated scores. */
async function claimBoard(client: Client, board: string, settings: SentSettings): Promise<Board> {
  const existing = await findBoard(client, board);
  if (existing && !existing.rulesets?.includes(RULESET)) throw new Error(`the board ${board} exists and is not a demo`);
  return existing ?? client.putBoard(board, settings);
}

function resultOf(player: number): SentEvent {
  return {
    event_id: crypto.randomUUID(),
    player_id: `simulated-${player}`,
    score: Math.round(20 - 150 * Math.log(1 - Math.random())),
    completed_at: new Date().toISOString(),
    ruleset: RULESET,
  };
}

function putProfile(client: Client, player: number, signal: AbortSignal): Promise<unknown> {
  const round = Math.floor(player / (TRAITS.length * ANIMALS.length));
  const name = `${TRAITS[player % TRAITS.length]} ${ANIMALS[player % ANIMALS.length]}${round ? ` ${round + 1}` : ""}`;
  const params = { player: `simulated-${player}` };
  return client.call("putProfile", { params, body: { display_name: name } }, { signal });
}

function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: Math.max(0, count) }, (_, index) => make(index));
}
