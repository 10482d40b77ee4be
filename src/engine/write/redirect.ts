/**
 * Sends a command again for the id that its player was merged into. It has first been to the old id's partition, which
 * knows whether it repeats one from before the merge. Only that partition turns it away, so other writes cost nothing.
 */
import { Refusal } from "../../rules/refusal.ts";
import type { Outcome } from "../../rules/scores/commands.ts";
import type { Merges } from "../merges.ts";

export interface Redirection<Command> {
  readonly commands: readonly Command[];
  /** Nothing was recorded, so all the commands go again. */
  readonly whole: boolean | undefined;
  redirect(command: Command, into: string): Command;
  /** Must itself follow merges, since the new id may have been merged too. */
  send(commands: Command[]): Promise<Outcome[]>;
}

export function wasMerged(outcome: Outcome): boolean {
  return outcome.status === "rejected" && outcome.code === "player_merged";
}

/** The outcomes, with those of the redirected commands in place of their refusals. */
export async function followMerges<Command extends { readonly playerId?: string }>(
  merges: Merges,
  outcomes: readonly Outcome[],
  { commands, whole, redirect, send }: Redirection<Command>,
): Promise<Outcome[]> {
  const all = [...outcomes];
  if (!all.some(wasMerged)) return all;
  const oldIds = new Set(commands.flatMap(({ playerId }, i) => (wasMerged(all[i]) ? (playerId as string) : [])));
  const links = await Promise.all(Array.from(oldIds, (playerId) => merges.read(playerId)));
  const newIds = new Map(links.map(({ merge }) => [merge?.from, merge?.into]));
  if (newIds.has(undefined)) throw new Refusal("unavailable", "a merged player has just been erased");
  const indexes = [...all.keys()].filter((i) => whole || wasMerged(all[i]));
  const again = indexes.map((i) =>
    wasMerged(all[i]) ? redirect(commands[i], newIds.get(commands[i].playerId) as string) : commands[i],
  );
  for (const [at, outcome] of (await send(again)).entries()) all[indexes[at]] = outcome;
  return all;
}
