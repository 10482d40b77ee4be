import type { Engine } from "../../engine/engine.ts";
import { coalesce, within } from "../../engine/pacer.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Beat, Cluster, Observation } from "../../store/cluster.ts";
import { skewOf } from "../clock-check.ts";
import { poll } from "../poll.ts";
import type { CatchUps } from "./catch-ups.ts";

export const FOLLOW_MS = 50;
/** How long a forwarded write may take to show on the node that forwarded it. */
const SHOW_MS = 10_000;
const NOT_SHOWN = "the write was made, but this node cannot show it yet; it is safe to send it again";

/** Keeps this node level with the database, one observation at a time, and tells its readers how fresh they are. */
export class Follower {
  /** Takes in all that was committed before the call; seasons catch up in the background. */
  readonly follow = coalesce(() => this.#follow());
  /** Whether the last attempt failed. */
  failing = false;
  /** When the last observation that was taken in whole was asked for. */
  observedAt: number;
  readonly #engine: Engine;
  readonly #cluster: Cluster;
  readonly #catchUps: CatchUps;
  readonly #observed: (observation: Observation, skewMs: number) => void;
  #last: Observation;
  #refreshedTo = -1;

  /** `first` must have been observed before any season was loaded. */
  constructor(
    engine: Engine,
    cluster: Cluster,
    catchUps: CatchUps,
    first: Observation,
    observed: (observation: Observation, skewMs: number) => void,
  ) {
    this.#engine = engine;
    this.#cluster = cluster;
    this.#catchUps = catchUps;
    this.#observed = observed;
    this.#last = first;
    this.observedAt = engine.context.clock();
    engine.declare({ type: "confirmed", at: this.levelAt });
  }

  /** The moment of the primary database that the last observation stands for. */
  get levelAt(): number {
    return this.observedAt - this.#last.lagMs;
  }

  /** Waits until this node has taken in another's beat, and a season, or else each that can, shows what came before. */
  async reach(beat: Beat | undefined, stream?: number): Promise<void> {
    const seen = (): true | undefined => !beat || (this.#last.beats.get(beat.source) ?? 0) >= beat.number || undefined;
    // A primary has it at the first look. A standby may need a few.
    if (!(await poll(SHOW_MS, async () => seen() ?? this.follow().then(seen))))
      throw new Refusal("unavailable", NOT_SHOWN);
    if (stream === undefined) await within(SHOW_MS, this.#catchUps.allFinished(), NOT_SHOWN).catch(() => {});
    else await within(SHOW_MS, this.#catchUps.finished(stream), NOT_SHOWN);
  }

  /**
   * Waits until a season, if it is in memory, shows a version. The beat of the node that answered with that version may
   * not cover it: it can be this node's own commit, whose confirmation is still on its way.
   */
  async reachVersion(stream: number, version: number): Promise<void> {
    const { loadedSeasons } = this.#engine.context;
    const shows = (): true | undefined =>
      (loadedSeasons.peek(stream)?.version ?? (loadedSeasons.loading(stream) ? 0 : version)) >= version || undefined;
    const catchUp = async (): Promise<true | undefined> => {
      this.#catchUps.request(stream, this.levelAt);
      await within(SHOW_MS, this.#catchUps.finished(stream), NOT_SHOWN);
      return shows();
    };
    if (!shows() && !(await poll(SHOW_MS, catchUp))) throw new Refusal("unavailable", NOT_SHOWN);
  }

  async #follow(): Promise<void> {
    try {
      await this.#takeObservation();
      this.failing = false;
    } catch (error) {
      this.failing = true;
      throw error;
    }
  }

  async #takeObservation(): Promise<void> {
    const { catalog, loadedSeasons, clock } = this.#engine.context;
    const [askedAt, knownRevision] = [clock(), Math.max(catalog.revision, this.#last.revision)];
    const next = await this.#cluster.observe();
    const skewMs = skewOf(askedAt, next.time, clock());
    if (next.revision < knownRevision || lostBeats(this.#last, next)) stopAfterRestore(this.#engine, "writes");

    const grown = await this.#cluster.appendedBetween(this.#last, next);
    for (const stream of grown ?? loadedSeasons.streams()) this.#catchUps.request(stream, this.levelAt);
    if (next.revision > this.#refreshedTo) await catalog.refresh();
    [this.#last, this.observedAt, this.#refreshedTo] = [next, askedAt, next.revision];
    this.#observed(next, skewMs);
    this.#engine.declare({ type: "confirmed", at: this.#catchUps.review(this.levelAt) });
  }
}

/** A source that has long been silent may have been forgotten, but not the newest. */
function lostBeats(before: Observation, after: Observation): boolean {
  return [...before.beats].some(([source, beat], place) => (after.beats.get(source) ?? (place ? beat : 0)) < beat);
}

/**
 * Seasons, the catalog and the ids that this node has reserved may all belong to the lost history. Only a new start is
 * sure to mix none of them with what the database holds now.
 */
export function stopAfterRestore({ context }: Engine, lost: string): never {
  const error = new Error(
    `the database lacks ${lost} that this node has seen: it was restored, or failed over to a standby that was behind. ` +
      "Start the node again to serve what the database holds now",
  );
  context.log.error({}, error.message);
  context.home.crash(error);
  throw error;
}
