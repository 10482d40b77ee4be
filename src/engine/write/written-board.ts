import type { BoardEntry } from "../../rules/seasons/board.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import type { BoardSettings } from "../../rules/settings.ts";
import type { Context } from "../context.ts";
import type { Season } from "../seasons/season.ts";

/** What a partition's writer needs of its board. */
export interface WrittenBoard {
  readonly id: number;
  readonly name: string;
  readonly entry: BoardEntry;
  readonly context: Context;
  /** Undefined once the node has let go of the board. */
  readonly latest: object | undefined;
  /** Newest first. */
  readonly seasons: readonly SeasonEntry[];
  load(entry: SeasonEntry): Season | Promise<Season>;
  loadPart(entry: SeasonEntry, partitions: readonly number[]): Season | Promise<Season>;
  settingsOf(season: SeasonEntry): BoardSettings;
  seasonOfStream(stream: number): SeasonEntry | undefined;
}
