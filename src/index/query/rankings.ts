import { isListed } from "../../rules/scores/standing.ts";
import { TeamView, type ValueCount, valuePage } from "../groups/group-views.ts";
import type { IndexShape } from "../index-shape.ts";
import { viewOf } from "./merged-view.ts";
import { SeasonView, type Segment } from "./season-view.ts";
import type { Place, Teams, View } from "./view.ts";

/** Every ranking of one version, wherever it is kept. Any call, here or on a view, may throw a `Miss`. */
export interface Rankings {
  view(segment?: Segment): View;
  /** It refuses if the season ranks no teams. */
  teams(): Teams;
  /** The values of a segment that have ranked players, in byte order, from the first that comes after `after`. */
  values(name: string, after: string, limit: number): ValueCount[];
  /** Where the player with this number is listed. */
  placeOf(player: number): Place | undefined;
}

/** A version in memory, given each partition's shape and address. */
export class LoadedRankings implements Rankings {
  readonly shapes: readonly IndexShape[];
  readonly addresses: readonly number[];

  constructor(shapes: readonly IndexShape[], addresses: readonly number[]) {
    this.shapes = shapes;
    this.addresses = addresses;
  }

  view(segment?: Segment): View {
    return viewOf(this.shapes, this.addresses, segment);
  }

  teams(): Teams {
    return new TeamView(this.shapes[0], this.addresses[0]);
  }

  values(name: string, after: string, limit: number): ValueCount[] {
    return valuePage(this.shapes, this.addresses, name, after, limit);
  }

  /** For the writing thread only. */
  placeOf(player: number): Place | undefined {
    const partition = player % this.shapes.length;
    const { layout } = this.shapes[partition];
    const part = new SeasonView(this.shapes[partition], this.addresses[partition]);
    const handle = part.handleOf(Math.floor(player / this.shapes.length));
    const cell = layout.cellAt(handle, part.records);
    if (cell === 0 || !isListed(layout.flags(cell))) return undefined;
    return { score: layout.score(cell), reachedAt: layout.reachedAt(cell), player };
  }
}
