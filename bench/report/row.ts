import type { Measured } from "../load/compare.ts";
import { type Percentiles, percentiles } from "../load/latencies.ts";

export const CPU = "µs CPU";

export interface Figure {
  readonly value: number;
  readonly perSecond?: number;
  readonly latencyMs?: Percentiles;
}

export interface Target {
  /** The figure itself, its ratio to what it is compared with, or its ratio to another build's. */
  readonly of: "value" | "ratio" | "build";
  readonly is: "at least" | "at most";
  readonly bound: number;
}

/** What a scenario found. */
export interface Finding extends Figure {
  readonly name: string;
  /** A circumstance that a reader should know. */
  readonly note?: string;
  readonly unit: string;
  /** By default, less is better. */
  readonly moreIsBetter?: boolean;
  /** What it is compared with: a peer, or rankledger doing something else. */
  readonly against?: Figure & { readonly name: string; readonly isPeer: boolean };
  /** The same figure from the build that `--beside` names. */
  readonly otherBuild?: Figure & { readonly name: string };
  readonly target?: Target;
  /** Set where a scenario does not use the run's own. */
  readonly players?: number;
  readonly workload?: string;
}

export interface Row extends Finding {
  readonly players: number;
  readonly workload: string;
  readonly runtime: string;
  readonly command: string;
  readonly machine: string;
  /** What was measured: a commit, or a release. */
  readonly build: string;
  /** In ISO 8601, in UTC. */
  readonly measuredAt: string;
}

export const timesBetter = (bound: number): Target => ({ of: "ratio", is: "at least", bound });
export const timesOtherBuild = (bound: number): Target => ({ of: "build", is: "at least", bound });
export const atLeast = (bound: number): Target => ({ of: "value", is: "at least", bound });
export const atMost = (bound: number): Target => ({ of: "value", is: "at most", bound });

/** Above 1, rankledger is better. */
export function ratioOf({ value, against, moreIsBetter }: Finding): number | undefined {
  return against && (moreIsBetter ? value / against.value : against.value / value);
}

/** Above 1, this build is better than the other. */
export function buildRatioOf(finding: Finding): number | undefined {
  const { otherBuild } = finding;
  return ratioOf({ ...finding, against: otherBuild && { ...otherBuild, isPeer: false } });
}

/** There is no verdict without a target, nor on a ratio whose other side was not run. */
export function isMet(finding: Finding): boolean | undefined {
  const { target } = finding;
  const figure = target && { value: finding.value, ratio: ratioOf(finding), build: buildRatioOf(finding) }[target.of];
  if (!target || figure === undefined) return undefined;
  return target.is === "at least" ? figure >= target.bound : figure <= target.bound;
}

/** CPU an operation, against the cheapest of the peer's ways. */
export function cpuAgainstPeer(name: string, [ours, ...ways]: readonly Measured[], target?: Target): Finding {
  const cheapest = ways.toSorted((a, b) => a.cpuMicroseconds - b.cpuMicroseconds).at(0);
  const against = cheapest && { name: cheapest.name, isPeer: true, ...cpuFigure(cheapest) };
  return { name, unit: CPU, ...cpuFigure(ours), against, target };
}

export function cpuAgainstItself(name: string, ours: Measured, baseline: Measured, target?: Target): Finding {
  const against = { name: baseline.name, isPeer: false, ...cpuFigure(baseline) };
  return { name, unit: CPU, ...cpuFigure(ours), against, target };
}

export function rateAgainstItself(name: string, ours: Measured, baseline: Measured, target: Target): Finding {
  const figure = ({ perSecond, latencyMs }: Measured): Figure => ({ value: perSecond, latencyMs });
  const against = { name: baseline.name, isPeer: false, ...figure(baseline) };
  return { name, unit: "events/s", moreIsBetter: true, ...figure(ours), against, target };
}

export function p99(name: string, latenciesMs: readonly number[], target?: Target): Finding {
  const latencyMs = percentiles(latenciesMs);
  return { name, unit: "ms at p99", value: latencyMs.p99, latencyMs, target };
}

function cpuFigure({ cpuMicroseconds, perSecond, latencyMs }: Measured): Figure {
  return { value: cpuMicroseconds, perSecond, latencyMs };
}
