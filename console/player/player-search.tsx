import type { JSX } from "preact";
import { LIMITS } from "../../src/client/index.ts";
import { nameOf } from "../format/names.ts";
import { numberText } from "../format/numbers.ts";
import { placeOf } from "../standings/place-pager.tsx";
import { announce } from "../state/notice.ts";
import { type ConsoleRoute, go, hrefOf } from "../state/route.ts";
import { useScoreText } from "../state/score-display.ts";
import { holds } from "../state/session.ts";
import { type Found, type Match, Search } from "../ui/search.tsx";
import { findPlayers, positionOf } from "./find-players.ts";

const DOUBTS = {
  more: "There may be more names that start so. Type more of it.",
  within: `No name starts so. Among the top ${numberText(LIMITS.pageSize)}, these have it further in.`,
};

/** Finds a player by id or name, and turns the route's list to their row. */
export function PlayerSearch({ route }: { readonly route: ConsoleRoute }): JSX.Element {
  const { target, segment } = route;
  const scoreText = useScoreText();

  async function find(text: string): Promise<Found> {
    const { entries, doubt } = await findPlayers(route, text);
    const matches = entries.map((entry) => {
      const id = entry.player_id as string;
      return { id, name: nameOf(entry), detail: `${id} · ${scoreText(entry.score)}` };
    });
    return {
      matches,
      remark: doubt ? DOUBTS[doubt] : matches.length === 0 && <Nobody target={target} text={text.trim()} />,
    };
  }

  async function open({ id: player, name }: Match): Promise<void> {
    // A cohort is shown whole.
    if (route.view === "league") return go({ ...route, player });
    const position = await positionOf(target, player, segment);
    if (position !== undefined || !segment) return go({ ...route, player, place: placeOf(position) });
    announce(`${name} is not in ${segment}, so this is the whole board.`);
    go({ ...route, segment: undefined, player, place: placeOf(await positionOf(target, player)) });
  }

  return <Search label="Find a player" find={find} open={open} />;
}

function Nobody({ target, text }: { readonly target: string; readonly text: string }): JSX.Element {
  return (
    <>
      No ranked player has this id, or a name that starts so.{" "}
      {holds("moderate") && (
        <a href={hrefOf({ view: "moderation", target, player: text })}>Look for a banned player's history</a>
      )}
    </>
  );
}
