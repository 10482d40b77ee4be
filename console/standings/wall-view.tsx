import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { countText } from "../format/numbers.ts";
import { boardOf } from "../format/season-id.ts";
import { type ConsoleRoute, go, hrefOf } from "../state/route.ts";
import { ScoreDisplay, useDisplays } from "../state/score-display.ts";
import { session } from "../state/session.ts";
import { Loaded } from "../ui/loaded.tsx";
import { Leader } from "./leader.tsx";
import { Liveness } from "./liveness.tsx";
import { Ranking } from "./ranking.tsx";
import { useLiveTop } from "./use-live-top.ts";

/** The top ten and nothing else, sized to a screen across a room. Private players are hidden, whoever is signed in. */
export function WallView({ route }: { readonly route: ConsoleRoute }): JSX.Element {
  const { target, segment } = route;
  const top = useLiveTop(session.value.onlooker, target, { segment, limit: 10 });
  const board = boardOf(target);
  const displays = useDisplays(session.value.client, board);
  const back = { view: "standings", target, segment };

  useEffect(() => {
    const leave = ({ key }: KeyboardEvent): void => void (key === "Escape" && go(back));
    addEventListener("keydown", leave);
    return () => {
      removeEventListener("keydown", leave);
      if (document.fullscreenElement) document.exitFullscreen();
    };
  }, [target, segment]);

  return (
    <ScoreDisplay.Provider value={displays}>
      <main class="wall">
        <header>
          <div class="row">
            <Liveness answer={top} />
            {segment && <span class="tag">{segment}</span>}
          </div>
          <h1 style={{ "--letters": board.length }}>{board}</h1>
          {top.data && (
            <>
              <p class="note">
                {top.data.season_id} · {countText(top.data.total_players, "player")}
              </p>
              <Leader entries={top.data.entries} />
            </>
          )}
          <div class="row wall-controls">
            {document.fullscreenEnabled && (
              <button type="button" onClick={() => document.documentElement.requestFullscreen()}>
                Full screen
              </button>
            )}
            <a class="button" href={hrefOf(back)}>
              Leave
            </a>
          </div>
        </header>
        <div>
          <Loaded answer={top} refused="This board is private, or does not exist.">
            {(list) => <Ranking list={list} />}
          </Loaded>
        </div>
      </main>
    </ScoreDisplay.Provider>
  );
}
