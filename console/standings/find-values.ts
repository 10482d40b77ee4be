import type { Output } from "../../src/client/index.ts";
import { api } from "../state/session.ts";
import type { PageQuery } from "../state/use-pages.ts";

/**
 * A page of a segment's values that start with some typed text. The server matches case, so the usual spellings are
 * tried in turn, and the first that any value has is the one that is paged.
 */
export async function findValues(
  params: { readonly season: string; readonly name: string },
  text: string,
  page: PageQuery,
  signal?: AbortSignal,
): Promise<Output<"segmentValues">> {
  const ask = (query: PageQuery, prefix?: string) =>
    api().call("segmentValues", { params, query: { ...query, prefix } }, { signal });
  const typed = text.trim();
  if (!typed) return ask(page);
  const lower = typed.toLowerCase();
  const capitalised = lower.replace(/(?<=^|\s)\p{L}/gu, (letter) => letter.toUpperCase());
  const spellings = [...new Set([typed, lower, capitalised, typed.toUpperCase()])];
  const firsts = await Promise.all(spellings.map((prefix) => ask({ limit: 1 }, prefix)));
  return ask(page, spellings.find((_, i) => firsts[i].values.length > 0) ?? typed);
}

/** The value that the text names, as opposed to those that only start with it. */
export function namedBy<T extends { readonly value: string }>(text: string, values: readonly T[]): T | undefined {
  return values.find(({ value }) => value.toLowerCase() === text.trim().toLowerCase());
}
