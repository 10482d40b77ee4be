import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { boardOf } from "../format/season-id.ts";
import { type ConsoleRoute, go, hrefOf } from "../state/route.ts";
import { session } from "../state/session.ts";
import { Liveness } from "./liveness.tsx";
import { Leader } from "./rows/leader.tsx";
import { ShownRanking, showOf } from "./shown-ranking.tsx";

/** One ranking and nothing else, sized to a screen across a room. Private players are hidden, whoever is signed in. */
export function WallView({ route }: { readonly route: ConsoleRoute }): JSX.Element {
  const { target, segment } = route;
  const board = boardOf(target);
  const back = { ...route, view: showOf(route.show) ?? "standings", show: undefined };

  useEffect(() => {
    document.title = `${board} · rankledger`;
    const leave = ({ key }: KeyboardEvent): void => void (key === "Escape" && go(back));
    addEventListener("keydown", leave);
    return () => {
      removeEventListener("keydown", leave);
      if (document.fullscreenElement) document.exitFullscreen();
    };
  }, [route]);

  return (
    <ShownRanking {...route} client={session.value.onlooker} limit={10}>
      {({ answer, caption, body }) => (
        <main class="wall" style={{ "--rows": answer.data?.entries.length ?? 0 }}>
          <header>
            <div class="row">
              <Liveness answer={answer} />
              {segment && <bdi class="tag">{segment}</bdi>}
            </div>
            <h1 style={{ "--letters": board.length }}>{board}</h1>
            {answer.data && (
              <>
                <p class="note">
                  {answer.data.season_id}
                  {caption && ` · ${caption}`}
                </p>
                <Leader entries={answer.data.entries} />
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
          <div>{body}</div>
        </main>
      )}
    </ShownRanking>
  );
}
