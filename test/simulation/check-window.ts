// Boards with `window_days`: which have it, how old their events are, and when those must have expired.
import { isDeepStrictEqual } from "node:util";
import type { SeasonCommit } from "../../src/engine/ledger/season-log.ts";
import type { SeasonModel } from "../support/model.ts";
import { insist } from "./history.ts";
import type { World } from "./world.ts";

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
/** A step of expiry, and more than any clock is wrong by. */
const LONGEST_DELAY = 25 * MINUTE;

/** A daily season holds no event that is a day old, so it gets no window. */
export function withWindow(world: World, settings) {
  return settings.schedule || settings.max_attempts || world.next(3) ? settings : { ...settings, window_days: 1 };
}

/** Some commands are out of the window as they arrive, some leave it at midnight, and some as the season is cut off. */
export function someAge(world: World, settings) {
  return settings.window_days ? world.pick(0, DAY - 5 * MINUTE, DAY, DAY + 10 * MINUTE, DAY + 30 * MINUTE) : 0;
}

/** Gives the model's answer to an expiry, which no client sends. */
export function takeExpiry(world: World, model: SeasonModel, record, player_id: string, committedAt: number) {
  const { upTo } = record.adjustment;
  insist(upTo + DAY <= committedAt + 2 * world.maxSkewMs, "events expired before their time", record);
  world.count(`expiry ${record.status}`);
  return model.adjust({ kind: "expire", adjustment_id: record.id, player_id, up_to: upTo }, record.time);
}

/** `windowEnd` is when the event was decided, or the season's end if that is sooner. */
export function checkArrival(model: SeasonModel, { status, time }, windowEnd: number) {
  const hasLeft = model.settings.window_days && time <= windowEnd - DAY - LONGEST_DELAY;
  insist(!hasLeft || ["stale", "late", "held"].includes(status), "an event counted after it had left the window", time);
}

/** With the model at `version`: a revision that froze it holds exactly the day before the cutoff. */
export function checkFrozenWindow(world: World, model: SeasonModel, version: number, commits: SeasonCommit[]) {
  const notes = commits.map(({ main }) => main.note);
  if (!model.settings.window_days || notes.find((note) => note?.type === "freeze")?.version !== version) return;
  const up_to = notes.findLast((note) => note?.type === "close")!.cutoff - DAY;
  const expiries = model.records.map(({ player_id }) => ({
    kind: "expire",
    adjustment_id: "",
    player_id,
    up_to,
    time: 0,
  }));
  const expected = model.entries(undefined, [...model.records, ...expiries]);
  insist(isDeepStrictEqual(model.entries(), expected), "a season froze with another window", model.entries(), expected);
  world.count("window frozen");
}
