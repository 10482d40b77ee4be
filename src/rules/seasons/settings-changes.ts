/** What a request to change a board's settings makes of its plan, and which changes are refused. */
import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../refusal.ts";
import { type BoardSettings, type Column, rulesOf } from "../settings.ts";
import { changedSettings, planWith, type SettingsPlan, withSettings } from "./board-settings.ts";
import { scheduleProblem } from "./calendar.ts";

/** An immediate change also sets the same fields in the next season's settings, and leaves their other changes waiting. */
export function replacedNow({ present, waiting }: SettingsPlan, settings: BoardSettings): SettingsPlan {
  return planWith(settings, waiting && withSettings(waiting, settings, changedSettings(present, settings)));
}

/** A change that waits for the next season still makes a public board private at once. */
export function replacedNext({ present }: SettingsPlan, settings: BoardSettings): SettingsPlan {
  return planWith({ ...present, public: present.public && settings.public }, settings);
}

/** RFC 7396. */
export function mergePatch(target: unknown, patch: unknown): unknown {
  if (!isObject(patch)) return patch;
  const merged = new Map(Object.entries(isObject(target) ? target : {}));
  for (const [field, value] of Object.entries(patch)) {
    if (value === null) merged.delete(field);
    else if (value !== undefined) merged.set(field, mergePatch(merged.get(field), value));
  }
  return Object.fromEntries(merged);
}

function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Refuses what is ambiguous in new settings. A board that has such a value already, in any of `kept`, may keep it. */
export function refuseAmbiguous(settings: BoardSettings, kept: readonly BoardSettings[]): void {
  const isNew = (read: (one: BoardSettings) => unknown): boolean =>
    !kept.some((old) => isDeepStrictEqual(read(old), read(settings)));
  const cronOf = ({ schedule }: BoardSettings): string => (schedule && "cron" in schedule ? schedule.cron : "");
  if (isNew(cronOf) && cronOf(settings).trim().split(/\s+/).length > 5) {
    throw new Refusal(
      "invalid_request",
      "schedule: a cron expression has five fields, from the minute to the day of the week; leave out seconds and years",
    );
  }
  const problem = settings.schedule && scheduleProblem(settings.schedule);
  if (problem) throw new Refusal("invalid_request", `schedule: ${problem}`);
  const names = {
    columns: (one: BoardSettings): readonly string[] => rulesOf(one).columns.map(({ name }) => name),
    segments: (one: BoardSettings): readonly string[] => one.segments,
  };
  for (const [field, namesOf] of Object.entries(names)) {
    const all = namesOf(settings);
    if (isNew(namesOf) && new Set(all.map((name) => name.toLowerCase())).size < all.length)
      throw new Refusal(
        "invalid_request",
        `${field}: two names differ only in case, which a file's header cannot tell apart`,
      );
  }
}

/** Standings cannot be carried into a season that has other score columns. */
export function refuseLostCarry(from: readonly Column[], into: BoardSettings): void {
  if (!into.carry_over || isDeepStrictEqual(from, rulesOf(into).columns)) return;
  throw new Refusal(
    "conflict",
    "with carry_over, a season needs the order, decimals and columns of the one before; turn it off in the same change to start afresh",
  );
}
