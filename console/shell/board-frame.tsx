import type { FunctionComponent, JSX } from "preact";
import { SettingsView } from "../admin/settings-view.tsx";
import { boardOf } from "../format/season-id.ts";
import { ModerationView } from "../moderation/moderation-view.tsx";
import { SeasonsView } from "../seasons/seasons-view.tsx";
import { StandingsView } from "../standings/standings-view.tsx";
import { type BoardContext, coveredBoard, may } from "../state/board-context.ts";
import { type ConsoleRoute, hrefOf } from "../state/route.ts";
import { api, type Role, session } from "../state/session.ts";
import { useAnswer } from "../state/use-answer.ts";
import { Loaded } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import { NotAllowed } from "./not-allowed.tsx";

interface Tab {
  readonly view: string;
  readonly title: string;
  readonly role?: Role;
  readonly View: FunctionComponent<BoardContext>;
}

const REFRESH_MS = 10_000;
const TABS: readonly Tab[] = [
  { view: "standings", title: "Standings", View: StandingsView },
  { view: "moderation", title: "Moderation", role: "moderate", View: ModerationView },
  { view: "seasons", title: "Seasons", View: SeasonsView },
  { view: "settings", title: "Settings", role: "admin", View: SettingsView },
];

/** A board's title and tabs, around whichever of its views the route names. */
export function BoardFrame({ route }: { readonly route: ConsoleRoute }): JSX.Element {
  const { target, segment } = route;
  const name = boardOf(target);
  const answer = useAnswer(
    async (signal) => ({ board: session.value.holder && (await coveredBoard(api(), name, signal)) }),
    [name],
    REFRESH_MS,
  );
  const open = TABS.filter(({ role }) => !role || may({ board: answer.data?.board }, role));
  const chosen = TABS.find(({ view }) => view === route.view) ?? TABS[0];
  const tools = (
    <>
      {target !== name && (
        <a class="tag" href={hrefOf({ view: route.view, target: name })} title="Go to the current season">
          {target} ×
        </a>
      )}
      <nav class="tabs" aria-label="Board">
        {open.map((tab) => (
          <a
            key={tab.view}
            href={hrefOf({ view: tab.view, target })}
            aria-current={tab === chosen ? "page" : undefined}
          >
            {tab.title}
          </a>
        ))}
        <a href={hrefOf({ view: "wall", target, segment })}>Wall</a>
      </nav>
    </>
  );
  return (
    <Page title={name} tools={tools}>
      {/* Once the board is known, its views report an outage for themselves. */}
      <Loaded answer={answer.data ? { data: answer.data } : answer}>
        {({ board }) => (open.includes(chosen) ? <chosen.View route={route} board={board} /> : <NotAllowed />)}
      </Loaded>
    </Page>
  );
}
