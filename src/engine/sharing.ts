/** Thousands of boards have the same settings. One copy of them saves memory, and stays in the processor's cache. */
import { isDeepStrictEqual } from "node:util";
import type { BoardEntry } from "../rules/seasons/board.ts";
import { NEW_LIFECYCLE, type SeasonEntry } from "../rules/seasons/lifecycle.ts";

const MOST_SHARED = 1024;
const known = new Map<string, unknown>();

export function parseBoardEntry(body: string): BoardEntry {
  const entry = JSON.parse(body) as BoardEntry;
  return Object.assign(entry, { settings: shared(entry.settings) });
}

export function parseSeasonEntry(body: string): SeasonEntry {
  const entry = JSON.parse(body) as SeasonEntry;
  const isNew = entry.life.status === "OPEN" && isDeepStrictEqual(entry.life, NEW_LIFECYCLE);
  return Object.assign(entry, { rules: shared(entry.rules), life: isNew ? NEW_LIFECYCLE : entry.life });
}

export function shared<T>(value: T): T {
  const text = JSON.stringify(value);
  if (known.has(text)) return known.get(text) as T;
  if (known.size === MOST_SHARED) known.clear();
  known.set(text, value);
  return value;
}
