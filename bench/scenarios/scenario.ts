import type { Options } from "../options.ts";
import type { Finding } from "../report/row.ts";
import type { Sandbox } from "../servers/sandbox.ts";
import type { ManyBoards } from "../sides/many-boards.ts";
import type { Stage } from "../stage.ts";

export interface Context {
  readonly options: Options;
  /** For servers of the scenario's own. They end when it does. */
  readonly sandbox: Sandbox;
  /** The shared servers, which are filled when they are first asked for. */
  stage(): Promise<Stage>;
  /** The shared server of many small boards, likewise. */
  manyBoards(): Promise<ManyBoards>;
}

export type Findings = AsyncGenerator<Finding>;
export type Scenario = (context: Context) => Findings;

/** Some targets are stricter from this size up. */
export function isFullScale({ players }: Options): boolean {
  return players >= 50_000_000;
}

/** The rate of reads whose latency is watched while something else goes on. */
export const READS_PER_SECOND = 2000;
