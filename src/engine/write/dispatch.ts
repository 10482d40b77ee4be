import type { Outcome } from "../../rules/scores/commands.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import type { Board } from "../seasons/board.ts";
import type { Work } from "./work.ts";

/** Hands work to whoever writes a partition: this node, or in a cluster another. Afterwards this node's reads show it. */
export type Dispatch = (board: Board, season: SeasonEntry, partition: number, work: Work) => Promise<Outcome[]>;
