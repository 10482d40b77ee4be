import type { Segment } from "../../index/query/season-view.ts";
import { Refusal } from "../../rules/refusal.ts";

/** An index is not what its ledger says. */
export class Mismatch extends Error {
  override readonly name = "Mismatch";
}

/** Called between the steps of long work. It cancels the work by throwing. */
export type Tick = () => Promise<void> | void;

/** Throws what `find` finds as a `Mismatch`. An index that is broken enough throws by itself, which counts too. */
export function insist(segment: Segment | undefined, find: () => string | undefined): void {
  let fault: string | undefined;
  try {
    fault = find();
  } catch (error) {
    if (error instanceof Refusal) throw error;
    fault = `the index cannot be read: ${(error as Error).message}`;
  }
  if (fault) throw new Mismatch(inSegment(segment, fault));
}

export function inSegment(segment: Segment | undefined, fault: string): string {
  return segment ? `in segment ${segment.name}:${segment.value}, ${fault}` : fault;
}
