import type { ComponentChildren, FunctionComponent, JSX } from "preact";
import { SettingsView } from "../admin/settings-view.tsx";
import { boardOf } from "../format/season-id.ts";
import { LeagueView } from "../groups/league-view.tsx";
import { SeriesView } from "../groups/series-view.tsx";
import { TeamsView } from "../groups/teams-view.tsx";
import { ImportView } from "../importing/import-view.tsx";
import { ModerationView } from "../moderation/moderation-view.tsx";
import { SeasonsView } from "../seasons/seasons-view.tsx";
import { shownOf } from "../standings/embed-card.tsx";
import { StandingsView } from "../standings/standings-view.tsx";
import { type BoardContext, coveredBoard, may } from "../state/board-context.ts";
import { type ConsoleRoute, hrefOf } from "../state/route.ts";
import { displaysOf, ScoreDisplay, usePresentation } from "../state/score-display.ts";
import { api, type Role, session } from "../state/session.ts";
import { useAnswer } from "../state/use-answer.ts";
import { Empty, Loaded } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import { NotAllowed } from "./not-allowed.tsx";

interface Tab {
  readonly view: string;
  readonly title: string;
  readonly role?: Role;
  /** The setting without which the tab is not offered. */
  readonly setting?: "teams" | "league" | "series";
  readonly View: FunctionComponent<BoardContext>;
}

const REFRESH_MS = 10_000;
const TABS: readonly Tab[] = [
  { view: "standings", title: "Standings", View: StandingsView },
  { view: "teams", title: "Teams", setting: "teams", View: TeamsView },
  { view: "league", title: "League", setting: "league", View: LeagueView },
  { view: "series", title: "Series", setting: "series", View: SeriesView },
  { view: "import", title: "Import", role: "write", View: ImportView },
  { view: "moderation", title: "Moderation", role: "moderate", View: ModerationView },
  { view: "seasons", title: "Seasons", View: SeasonsView },
  { view: "settings", title: "Settings", role: "admin", View: SettingsView },
];

interface BoardFrameProps {
  readonly route: ConsoleRoute;
  /** Links to put among the tabs. */
  readonly children?: ComponentChildren;
}

/** A board's title and tabs, around whichever of its views the route names. */
export function BoardFrame({ route, children }: BoardFrameProps): JSX.Element {
  const { target } = route;
  const name = boardOf(target);
  const answer = useAnswer(
    async (signal) => ({ board: session.value.holder && (await coveredBoard(api(), name, signal)) }),
    [name],
    REFRESH_MS,
  );
  const shown = usePresentation(api(), target);
  const open = TABS.filter(({ role }) => !role || may({ board: answer.data?.board }, role));
  const offered = open.filter(({ setting }) => !setting || shown.data?.[setting]);
  const chosen = TABS.find(({ view }) => view === route.view) ?? TABS[0];
  const tools = (
    <>
      {target !== name && (
        <a class="tag" href={hrefOf({ view: route.view, target: name })} title="Go to the current season">
          {target} ×
        </a>
      )}
      <nav class="tabs" aria-label="Board">
        {offered.map((tab) => (
          <a
            key={tab.view}
            href={hrefOf({ view: tab.view, target })}
            aria-current={tab === chosen ? "page" : undefined}
          >
            {tab.title}
          </a>
        ))}
        {children}
        <a href={hrefOf({ view: "wall", target, ...shownOf(route) })}>Wall</a>
      </nav>
    </>
  );
  return (
    <Page title={name} tools={tools}>
      {/* Once the board is known, its views report an outage for themselves. */}
      <Loaded answer={answer.data ? { data: answer.data } : answer}>
        {({ board }) => {
          if (!open.includes(chosen)) return <NotAllowed />;
          // A view waits for the settings that say how its scores are written, unless they cannot be had.
          if (!offered.includes(chosen) || !(shown.data || shown.error)) {
            return <Loaded answer={shown}>{() => <Empty>This board has no {chosen.setting}.</Empty>}</Loaded>;
          }
          return (
            <ScoreDisplay.Provider value={displaysOf(shown.data)}>
              <chosen.View route={route} board={board} presentation={shown.data} />
            </ScoreDisplay.Provider>
          );
        }}
      </Loaded>
    </Page>
  );
}
