import { SharedState } from "./shared-state.ts";

/** `place` is the first row of a list, counted from 1. `show` is which of a board's rankings the wall has. */
const PARAMETERS = ["show", "segment", "player", "place", "revision"] as const;

/** What the address after `#` names, as in `#/standings/arena.3?segment=region:EU&player=ana`. */
export interface ConsoleRoute extends Readonly<Partial<Record<(typeof PARAMETERS)[number], string>>> {
  readonly view: string;
  /** A board's name or a season id. Empty in a view that belongs to no board. */
  readonly target: string;
}

type Destination = Partial<ConsoleRoute> & Pick<ConsoleRoute, "view">;

function parse(hash: string): ConsoleRoute {
  const [, view = "", target = "", search] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(hash) ?? [];
  const query = new URLSearchParams(search);
  return { view, target, ...Object.fromEntries(PARAMETERS.map((name) => [name, query.get(name) || undefined])) };
}

export function hrefOf(to: Destination): string {
  return `#/${to.view}${to.target ? `/${to.target}` : ""}${queryOf(to)}`;
}

/** With its question mark, or empty. */
export function queryOf(to: Partial<ConsoleRoute>): string {
  const query = `${new URLSearchParams(PARAMETERS.flatMap((name) => (to[name] ? [[name, to[name]]] : [])))}`;
  return query && `?${query}`;
}

export function go(to: Destination): void {
  location.hash = hrefOf(to);
}

export const route = new SharedState(parse(location.hash));
addEventListener("hashchange", () => route.set(parse(location.hash)));
