import { SharedState } from "./shared-state.ts";

/** What the address after `#` names, as in `#/standings/arena.3?segment=region:EU&player=ana`. */
export interface ConsoleRoute {
  readonly view: string;
  /** A board's name or a season id. Empty in a view that belongs to no board. */
  readonly target: string;
  readonly segment?: string;
  readonly player?: string;
}

function parse(hash: string): ConsoleRoute {
  const [, view = "", target = "", search] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(hash) ?? [];
  const query = new URLSearchParams(search);
  return { view, target, segment: query.get("segment") ?? undefined, player: query.get("player") ?? undefined };
}

export function hrefOf({ view, target, segment, player }: Partial<ConsoleRoute> & Pick<ConsoleRoute, "view">): string {
  const query = `${new URLSearchParams({ ...(segment && { segment }), ...(player && { player }) })}`;
  return `#/${view}${target ? `/${target}` : ""}${query && `?${query}`}`;
}

export function go(to: Parameters<typeof hrefOf>[0]): void {
  location.hash = hrefOf(to);
}

export const route = new SharedState(parse(location.hash));
addEventListener("hashchange", () => route.set(parse(location.hash)));
