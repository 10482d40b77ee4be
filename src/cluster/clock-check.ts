import type { Log } from "../engine/log.ts";
import type { ClusterNode } from "../store/cluster.ts";

/** A clock counts as off once it is `OFF_MS` from the database's, and until it is back within `BACK_MS`. */
const OFF_MS = 60_000;
const BACK_MS = 59_000;
/** How long an outvoted node waits for a writer with a good clock to return, once no other writer is alive. */
const HEAD_START_MS = 3000;

/**
 * Decides whether this node's clock can be trusted with cutoffs and retention. When it disagrees with the database's,
 * either may be wrong, so it is outvoted only if another writer agrees with the database.
 */
export class ClockCheck {
  isOff = false;
  isOutvoted = false;
  readonly #log: Log;
  #noWriterSince: number | undefined;

  constructor(log: Log) {
    this.#log = log;
  }

  /** `skewMs` is how far this node's clock is ahead of the database's. */
  observe(skewMs: number, others: readonly ClusterNode[]): void {
    this.isOff = Math.abs(skewMs) > (this.isOff ? BACK_MS : OFF_MS);
    const writers = others.filter((node) => node.writes);
    this.#noWriterSince = writers.length > 0 ? undefined : (this.#noWriterSince ?? performance.now());
    const waits = this.isOutvoted && performance.now() - (this.#noWriterSince ?? -Infinity) < HEAD_START_MS;
    const isOutvoted = this.isOff && (waits || writers.some((node) => !node.clockIsOff));
    if (isOutvoted === this.isOutvoted) return;
    this.isOutvoted = isOutvoted;
    const gap = `${Math.round(Math.abs(skewMs) / 1000)} s ${skewMs > 0 ? "ahead of" : "behind"} the database's`;
    const skew = `this node's clock is ${gap}`;
    if (isOutvoted)
      this.#log.warn({}, `${skew}, and another writer's is in step: it holds no leases until that is put right`);
    else if (this.isOff) this.#log.warn({}, `${skew}, but no writer's is in step: it works again`);
    else this.#log.info({}, "this node's clock is in step with the database's again");
  }
}

/**
 * How far this node's clock is ahead of the database's. The database's time was read between `askedAt` and
 * `answeredAt`, so only a difference outside that interval counts.
 */
export function skewOf(askedAt: number, databaseTime: number, answeredAt: number): number {
  const [early, late] = [Math.min(askedAt, answeredAt), Math.max(askedAt, answeredAt)];
  return Math.min(Math.max(databaseTime, early), late) - databaseTime;
}
