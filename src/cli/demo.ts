import { setTimeout as sleep } from "node:timers/promises";
import type { Client, SentEvent, SentSettings } from "../client/index.ts";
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
  segments: ["region"],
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
const REGIONS = ["EU", "NA", "APAC", "LATAM"];
const TRAITS = "Swift Quiet Lucky Frosty Brave Neon Rusty Cosmic Sly Mighty Misty Wild Solar Tiny Iron Jolly".split(
  " ",
);
const ANIMALS = "Otter Falcon Badger Lynx Heron Gecko Walrus Mantis Yak Raven Koala Squid Bison Moth Fox".split(" ");
const TICK_MS = 250;
const FILL_BATCH = 5000;
const PROFILES_PER_TICK = 50;

/** Fills a public board with simulated players and keeps them playing. Resolves once the signal aborts. */
export async function playDemo(client: Client, signal: AbortSignal, options: DemoOptions = {}): Promise<void> {
  try {
    await play(client, signal, options);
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
  await claimBoard(client, board);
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

/** Creates the demo board. A real board of the same name must not be made public or filled with simulated scores. */
async function claimBoard(client: Client, board: string): Promise<void> {
  const existing = await findBoard(client, board);
  if (!existing) await client.putBoard(board, SETTINGS);
  else if (!existing.rulesets?.includes(RULESET)) throw new Error(`the board ${board} exists and is not a demo`);
}

function matchOf(player: number): SentEvent {
  return {
    event_id: crypto.randomUUID(),
    player_id: `simulated-${player}`,
    score: Math.round(20 - 150 * Math.log(1 - Math.random())),
    completed_at: new Date().toISOString(),
    ruleset: RULESET,
    segments: { region: REGIONS[player % REGIONS.length] },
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
