import type { Engine } from "../../engine/engine.ts";
import { coalesce, within } from "../../engine/pacer.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Cluster, FeedPosition, Observation } from "../../store/cluster.ts";
import { skewOf } from "../clock-check.ts";
import { poll } from "../poll.ts";
import type { CatchUps } from "./catch-ups.ts";

export const FOLLOW_MS = 50;
/** How long a forwarded write may take to become visible on the node that forwarded it. */
const VISIBLE_WITHIN_MS = 10_000;
const NOT_VISIBLE = "the write was made, but this node cannot show it yet; it is safe to send it again";

/** Polls the database for other nodes' changes, and tells this node's readers how fresh they are. */
export class Follower {
  /** Learns of all that was committed before the call. The seasons then catch up in the background. */
  readonly follow = coalesce(() => this.#follow());
  /** Whether the last attempt failed. */
  failing = false;
  /** When the last fully processed observation was requested. */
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
    engine.declare({ type: "confirmed", at: this.caughtUpAt });
  }

  /** The time up to which this node knows the primary's commits: the last observation, less a standby's lag. */
  get caughtUpAt(): number {
    return this.observedAt - this.#last.lagMs;
  }

  /**
   * Waits until another node's commit is visible here: first until it is observed, then until the season `stream` has
   * caught up. With no stream, it waits for every season and ignores those that fail.
   */
  async reach(position: FeedPosition | undefined, stream?: number): Promise<void> {
    const seen = (): true | undefined =>
      !position || (this.#last.sequences.get(position.source) ?? 0) >= position.number || undefined;
    // A primary shows the commit in the first observation. A standby may need a few.
    if (!(await poll(VISIBLE_WITHIN_MS, async () => seen() ?? this.follow().then(seen))))
      throw new Refusal("unavailable", NOT_VISIBLE);
    if (stream === undefined)
      await within(VISIBLE_WITHIN_MS, this.#catchUps.allFinished(), NOT_VISIBLE).catch(() => {});
    else await within(VISIBLE_WITHIN_MS, this.#catchUps.finished(stream), NOT_VISIBLE);
  }

  /** Call it after a `reach` for every season, which ignores those that fail. It tries a board's own again. */
  async reachBoard(boardId: number): Promise<void> {
    const catchUps = this.#catchUps;
    const attempt = async (): Promise<true | undefined> => {
      const streams = catchUps.pendingOf(boardId);
      const outcomes = await Promise.allSettled(streams.map((stream) => catchUps.finished(stream)));
      const failed = streams.filter((_, i) => outcomes[i].status === "rejected");
      for (const stream of failed) catchUps.request(stream, this.caughtUpAt);
      return failed.length === 0 || undefined;
    };
    if (!(await within(VISIBLE_WITHIN_MS, poll(VISIBLE_WITHIN_MS, attempt), NOT_VISIBLE)))
      throw new Refusal("unavailable", NOT_VISIBLE);
  }

  /**
   * Waits until a season, if it is loaded, shows a version. `reach` is not always enough: the version can come from
   * this node's own commit, which the other node has seen and whose confirmation is still on its way here.
   */
  async reachVersion(stream: number, version: number): Promise<void> {
    const { loadedSeasons, spread } = this.#engine.context;
    const shows = (): true | undefined => {
      const shown = spread.peek(stream) ?? loadedSeasons.peekPart(stream);
      return (
        (shown?.version ?? (loadedSeasons.loading(stream) && !spread.holders ? 0 : version)) >= version || undefined
      );
    };
    const catchUp = async (): Promise<true | undefined> => {
      this.#catchUps.request(stream, this.caughtUpAt);
      await within(VISIBLE_WITHIN_MS, this.#catchUps.finished(stream), NOT_VISIBLE);
      return shows();
    };
    if (!shows() && !(await poll(VISIBLE_WITHIN_MS, catchUp))) throw new Refusal("unavailable", NOT_VISIBLE);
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
    const { catalog, loadedSeasons, spread, clock } = this.#engine.context;
    const [askedAt, knownRevision] = [clock(), Math.max(catalog.revision, this.#last.revision)];
    const next = await this.#cluster.observe();
    const skewMs = skewOf(askedAt, next.time, clock());
    if (next.revision < knownRevision || hasGoneBack(this.#last, next)) stopAfterRestore(this.#engine, "writes");

    const grown = await this.#cluster.appendedBetween(this.#last, next);
    for (const stream of grown ?? [...loadedSeasons.streams(), ...spread.streams()])
      this.#catchUps.request(stream, this.caughtUpAt);
    if (next.revision > this.#refreshedTo) await catalog.refresh();
    [this.#last, this.observedAt, this.#refreshedTo] = [next, askedAt, next.revision];
    this.#observed(next, skewMs);
    this.#engine.declare({ type: "confirmed", at: this.#catchUps.review(this.caughtUpAt) });
  }
}

/**
 * Whether a source's sequence number has fallen, as after a restore. An idle source may have been deleted from the
 * feed, but the newest never is.
 */
function hasGoneBack(before: Observation, after: Observation): boolean {
  return [...before.sequences].some(
    ([source, number], place) => (after.sequences.get(source) ?? (place ? number : 0)) < number,
  );
}

/**
 * Stops the process because the database has gone back in time. Loaded seasons, the catalog and reserved ids may all
 * belong to the lost history, and only a restart is sure to mix none of them with what the database holds now.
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
