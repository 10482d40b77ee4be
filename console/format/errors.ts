import { RankledgerError } from "../../src/client/index.ts";

/** The API's phrases, each with what a person at a form would say. */
const PHRASES: readonly [RegExp, string][] = [
  [/Too big: expected (?:number|int) to be <=(\S+?)(?=;|$)/g, "must be at most $1"],
  [/Too small: expected (?:number|int) to be >=(\S+?)(?=;|$)/g, "must be at least $1"],
  [/Too big: expected (?:number|int) to be <(\S+?)(?=;|$)/g, "must be below $1"],
  [/Too small: expected (?:number|int) to be >(\S+?)(?=;|$)/g, "must be above $1"],
  [/Too big: expected \w+ to have <=(\d+)/g, "can have at most $1"],
  [/Too small: expected \w+ to have >=1 \w+/g, "cannot be empty"],
  [/Too small: expected \w+ to have >=(\d+)/g, "needs at least $1"],
  [/expected int, received \w+/g, "must be a whole number"],
  [/expected number, received \w+/g, "must be a number"],
  [/Invalid option: expected one of/g, "must be one of"],
  [/needs exactly one of max_rank, top_percent, score/g, "each needs just one of a rank, a percent and a score"],
  [/needs exactly one of max_rank, top_percent/g, "each needs either a rank or a percent"],
  [/needs operator: sum/g, "needs players to be ranked by the sum of their scores"],
  [/partitions: 1\b/g, "one partition"],
  [/\?from=next waits for the next season/g, "choose “From the next season” to change it then"],
];

/** Why a request failed, in a person's words. */
export function errorText(error: Error): string {
  if (!(error instanceof RankledgerError)) return error.message;
  if (error.code === "network") return "The server does not answer.";
  if (error.code === "bad_response") return `The server cannot be reached: a proxy answered ${error.status}.`;
  return PHRASES.reduce((text, [phrase, words]) => text.replace(phrase, words), error.detail);
}

export function sentence(text: string): string {
  return `${text.replace(/^[a-z]+(?= )/, (word) => word[0].toUpperCase() + word.slice(1))}${/[.?!]$/.test(text) ? "" : "."}`;
}
