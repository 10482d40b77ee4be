import { type JSX, render } from "preact";
import { Client } from "../src/client/index.ts";
import { boardOf } from "./format/season-id.ts";
import { Liveness } from "./standings/liveness.tsx";
import { ShownRanking } from "./standings/shown-ranking.tsx";
import { CONNECTION } from "./state/connection.ts";
import "./styles/foundation.ts";

// This client has no key, even if the console is signed in: any site may frame this page.
const client = new Client(CONNECTION);
const { show, segment, player, limit = 10, theme = "" } = Object.fromEntries(new URLSearchParams(location.search));
const target = location.pathname.replace("/embed/", "");

function Embed(): JSX.Element {
  return (
    <ShownRanking {...{ client, target, show, segment, player }} limit={Number(limit)}>
      {({ answer, caption, body }) => (
        <main class="embed">
          <header>
            <h1>{boardOf(target)}</h1>
            {segment && <bdi class="tag">{segment}</bdi>}
            <Liveness answer={answer} />
          </header>
          {body}
          {answer.data && (
            <footer>
              {caption && `${caption} · `}
              {answer.data.season_id}
            </footer>
          )}
        </main>
      )}
    </ShownRanking>
  );
}

document.title = `${boardOf(target)} leaderboard`;
document.documentElement.dataset.theme = theme;
render(<Embed />, document.getElementById("root") as HTMLElement);
