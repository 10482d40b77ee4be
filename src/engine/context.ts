import type { Store } from "../store/store.ts";
import type { Catalog, Table } from "./catalog.ts";
import type { DuplicateBudget } from "./duplicates/duplicate-ring.ts";
import type { PacedLedger } from "./ledger/paced-ledger.ts";
import type { Log } from "./log.ts";
import type { Merges } from "./merges.ts";
import type { Pacer } from "./pacer.ts";
import type { Players } from "./players.ts";
import type { LoadedSeasons } from "./seasons/loaded-seasons.ts";
import type { IndexHome } from "./seasons/season.ts";
import type { SpreadSeasons } from "./seasons/spread-seasons.ts";
import type { WideBans } from "./wide-bans.ts";
import type { Committer } from "./write/committer.ts";

/** The switch of one anti-cheat rule, filed under its `rule_version`. */
export interface RuleSwitch {
  readonly mode: "live" | "shadow" | "off";
  readonly author: string;
  readonly updatedAt: number;
}

/** The parts of an engine that its other parts share. */
export interface Context {
  readonly store: Store;
  readonly ledger: PacedLedger;
  readonly pacer: Pacer;
  readonly catalog: Catalog;
  readonly committer: Committer;
  readonly home: IndexHome;
  readonly loadedSeasons: LoadedSeasons;
  readonly spread: SpreadSeasons;
  readonly players: Players;
  readonly merges: Merges;
  readonly wideBans: WideBans;
  /** By board, or `EVERY_BOARD`: changes with each wide ban, so that an approval can check that it has missed none. */
  readonly lastBans: Table<true>;
  /** By board: the token of the node that may record its adjustments. */
  readonly adjusters: Table<true>;
  readonly ruleSwitches: Table<RuleSwitch>;
  readonly duplicateBudget: DuplicateBudget;
  /** The most values with players that one segment name may have in a partition. */
  readonly segmentValues: number;
  readonly log: Log;
  /** When the service last came back from an outage. In a cluster, the nodes agree on it. */
  servingSince: number;
  clock(): number;
  /** Milliseconds on a clock that never jumps. */
  uptime(): number;
  randomBytes(count: number): Buffer;
}
