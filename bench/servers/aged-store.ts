/** Lives through years of a game in seconds: the engine runs in this process, on a clock that jumps a day at a time. */

import { boardSettings, type SentSettings } from "../../src/contract/settings.ts";
import { Engine } from "../../src/engine/engine.ts";
import { EventList } from "../../src/engine/write/event-batch.ts";
import { ALONE } from "../../src/features/placement.ts";
import { Service } from "../../src/features/service.ts";
import { DAY_MS } from "../../src/rules/time.ts";
import { sqlStoreOf } from "../../src/store/backup/backup.ts";
import { openStore } from "../../src/store/open.ts";
import { query } from "../../src/store/sql/database.ts";
import { scramble } from "../model/scramble.ts";

export const PLAYERS_PER_DAY = 20;
const DAYS_PER_CLOSING = 20;
const DAYS_PER_ROUND_OF_CHORES = 200;
const CLOSING = { grace_seconds: 0, auto_approve: true };
const KINDS: Readonly<Record<string, SentSettings>> = {
  daily: { schedule: { every: "day" }, ...CLOSING },
  weekly: { schedule: { every: "week" }, ...CLOSING },
  "all-time": {},
};

export function agedBoardNames(ofEachKind: number): string[] {
  return Object.keys(KINDS).flatMap((kind) => Array.from({ length: ofEachKind }, (_, i) => `${kind}-${i}`));
}

/** Fills a data folder with boards on which the same simulated players have played each day, up to today. */
export async function ageStore(folder: string, ofEachKind: number, days: number): Promise<void> {
  const today = Date.now();
  let now = today - days * DAY_MS;
  const fail = (cause: unknown): never => {
    throw new Error(`ageing failed: ${cause}`, { cause });
  };
  const store = await openStore({ folder }, fail);
  await sqlStoreOf(store).database.read(query("PRAGMA synchronous = OFF"));
  const engine = await Engine.open({
    store,
    clock: () => now,
    uptime: () => now,
    log: { info: () => {}, warn: (_, message) => fail(message), error: (_, message) => fail(message) },
    crash: fail,
    keptVersionBytes: 2 ** 24,
    duplicateBytes: 2 ** 28,
    localKeys: [],
  });
  const service = await Service.create(engine, ALONE, { allowPrivateWebhooks: false });
  const names = agedBoardNames(ofEachKind);
  for (const name of names) await engine.boards.create(name, boardSettings.parse(KINDS[name.replace(/-\d+$/, "")]));
  for (let day = 0; day <= days; day++) {
    now = today - (days - day) * DAY_MS;
    const events = Array.from({ length: PLAYERS_PER_DAY }, (_, player) => ({
      playerId: `sim-${player}`,
      eventId: `${day}-${player}`,
      score: day * 1000 + (scramble(day + player) % 1000),
      completedAt: now,
      extras: undefined,
    }));
    const writes = names.map((target) => ({ target, events: EventList.of(events) }));
    for (const result of await engine.writer.write(writes, { writer: "bench" }))
      if (result instanceof Error) fail(result);
    const isDue = (name: string): boolean =>
      (days - day) % (name === "close seasons" ? DAYS_PER_CLOSING : DAYS_PER_ROUND_OF_CHORES) === 0;
    for (const { name, run } of service.chores) if (isDue(name)) await run();
  }
  await service.stop();
  await store.close();
}
