import { setTimeout } from "node:timers/promises";
import { cpuSeconds } from "../servers/usage.ts";
import { type Percentiles, percentiles } from "./latencies.ts";
import { flatOut, forSeconds, type Load, type Tally, warmUp } from "./loops.ts";

/** One way to do a job, and the processes that pay for it. */
export interface Side extends Load {
  readonly name: string;
  readonly pids: readonly number[];
  /** Checks the sampled answers, or the board that the writes left, by brute force. */
  verify(): Promise<void> | void;
}

export interface Measured {
  readonly name: string;
  readonly cpuMicroseconds: number;
  readonly perSecond: number;
  readonly latencyMs: Percentiles;
}

interface Round extends Tally {
  readonly cpuSeconds: number;
}

const ROUNDS = 3;
const IDLE_CHECK_MS = 100;
const IDLE_CPU_SECONDS = 0.025;
/** Each node of a cluster polls the database even when it is idle. */
const IDLE_CPU_SECONDS_EACH = 0.008;
const IDLE_PATIENCE_SECONDS = 60;

/** Warms each side up, then lets them take turns. The figures are the median round's, and the latencies everyone's. */
export async function compare(sides: readonly Side[], seconds: number): Promise<Measured[]> {
  const rounds = sides.map((): Round[] => []);
  for (const side of sides) await warmUp(side);
  for (let turn = 0; turn < ROUNDS; turn++) {
    for (const [i, side] of sides.entries()) {
      await untilIdle(sides.flatMap(({ pids }) => pids));
      rounds[i].push(await metered(side.pids, () => flatOut(side, forSeconds(seconds / ROUNDS))));
    }
  }
  for (const side of sides) await side.verify();
  return sides.map((side, i) => summary(side.name, rounds[i]));
}

export async function metered(pids: readonly number[], run: () => Promise<Tally>): Promise<Round> {
  const before = cpuSeconds(pids);
  const tally = await run();
  return { ...tally, cpuSeconds: cpuSeconds(pids) - before };
}

export function summary(name: string, rounds: readonly Round[]): Measured {
  const median = (figure: (round: Round) => number): number =>
    rounds.map(figure).sort((a, b) => a - b)[rounds.length >> 1];
  return {
    name,
    cpuMicroseconds: median((round) => (1e6 * round.cpuSeconds) / round.operations),
    perSecond: median((round) => round.operations / round.seconds),
    latencyMs: percentiles(rounds.flatMap((round) => round.latenciesMs)),
  };
}

/** Waits out background work, such as a checkpoint of an earlier scenario's writes. */
export async function untilIdle(pids: readonly number[]): Promise<void> {
  for (const patient = forSeconds(IDLE_PATIENCE_SECONDS); patient(); ) {
    const before = cpuSeconds(pids);
    await setTimeout(IDLE_CHECK_MS);
    if (cpuSeconds(pids) - before < Math.max(IDLE_CPU_SECONDS, pids.length * IDLE_CPU_SECONDS_EACH)) return;
  }
}
