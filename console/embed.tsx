import { type JSX, render } from "preact";
import { Client } from "../src/client/index.ts";
import { countText } from "./format/numbers.ts";
import { boardOf } from "./format/season-id.ts";
import { Liveness } from "./standings/liveness.tsx";
import { Ranking } from "./standings/ranking.tsx";
import { useLiveTop } from "./standings/use-live-top.ts";
import { ScoreDisplay, useDisplays } from "./state/score-display.ts";
import { Loaded } from "./ui/loaded.tsx";
import "./styles/foundation.ts";

// This client has no key, even if the console is signed in: any site may frame this page.
const client = new Client({ url: location.origin, retries: 0 });
const options = new URLSearchParams(location.search);
const target = location.pathname.replace("/embed/", "");
const segment = options.get("segment") ?? undefined;
const limit = Number(options.get("limit") ?? 10);

function Embed(): JSX.Element {
  const top = useLiveTop(client, target, { segment, limit });
  const displays = useDisplays(client, boardOf(target));
  return (
    <main class="embed">
      <header>
        <h1>{boardOf(target)}</h1>
        {segment && <span class="tag">{segment}</span>}
        <Liveness answer={top} />
      </header>
      <Loaded answer={top} refused="This board is private, or does not exist.">
        {(list) => (
          <ScoreDisplay.Provider value={displays}>
            <Ranking list={list} />
            <footer>
              {countText(list.total_players, "player")} · {list.season_id}
            </footer>
          </ScoreDisplay.Provider>
        )}
      </Loaded>
    </main>
  );
}

document.title = `${boardOf(target)} leaderboard`;
document.documentElement.dataset.theme = options.get("theme") ?? "";
render(<Embed />, document.getElementById("root") as HTMLElement);
