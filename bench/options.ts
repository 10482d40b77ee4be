import type { WorkloadName } from "./model/workloads.ts";
import type { Launch } from "./servers/rankledger.ts";

export interface Options extends Launch {
  readonly players: number;
  readonly boards: number;
  readonly nodes: number;
  readonly agedBoards: number;
  readonly agedDays: number;
  readonly workload: WorkloadName;
  readonly seconds: number;
  readonly sustainSeconds: number;
  readonly offerSeconds: number;
  readonly soakMinutes: number;
  readonly peers: boolean;
  readonly peerRuntime?: string;
  /** The folder of another build, which runs each scenario too. */
  readonly beside?: string;
  readonly results?: boolean;
  readonly out?: string;
}
