/** What an admin changed in the settings form, as a request that leaves everything else alone. */
import type { Board, Settings } from "../../src/client/index.ts";

type SettingsObject = Readonly<Record<string, unknown>>;

export function presentSettings({ board: _, current_season, next, etag, ...settings }: Board): Settings {
  return settings;
}

/** The names of the settings that differ. */
export function differing(before: SettingsObject, after: SettingsObject): string[] {
  return Object.keys({ ...before, ...after }).filter((name) => !isSame(before[name], after[name]));
}

/** A JSON Merge Patch that gives the named settings their wanted values. */
export function mergePatch(stored: SettingsObject, wanted: SettingsObject, names: readonly string[]): SettingsObject {
  return Object.fromEntries(
    names.map((name) => {
      const [from, to] = [stored[name], wanted[name]];
      // Objects are merged, so a field that has left one must be removed by name.
      const value = isObject(from) && isObject(to) ? mergePatch(from, to, Object.keys({ ...from, ...to })) : to;
      return [name, value ?? null];
    }),
  );
}

function isSame(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, i) => isSame(item, b[i]));
  return isObject(a) && isObject(b) ? differing(a, b).length === 0 : a === b;
}

export function isObject(value: unknown): value is SettingsObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
