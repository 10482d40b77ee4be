import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { BoardsView } from "../admin/boards-view.tsx";
import { KeysView } from "../admin/keys-view.tsx";
import { NewBoardView } from "../admin/new-board-view.tsx";
import { OperationsView } from "../admin/operations-view.tsx";
import { NewImportView } from "../importing/import-view.tsx";
import { PlayersView } from "../players/players-view.tsx";
import { WallView } from "../standings/wall-view.tsx";
import { notice } from "../state/notice.ts";
import { type ConsoleRoute, route as currentRoute } from "../state/route.ts";
import { holds, isOwner, isResuming, session } from "../state/session.ts";
import { useSharedState } from "../state/shared-state.ts";
import { ConfirmationHost } from "../ui/confirmation.tsx";
import { BoardFrame } from "./board-frame.tsx";
import { Home } from "./home.tsx";
import { NotAllowed } from "./not-allowed.tsx";
import { Resuming } from "./resuming.tsx";
import { TopBar } from "./top-bar.tsx";
import { Welcome } from "./welcome.tsx";

export function App(): JSX.Element {
  const route = useSharedState(currentRoute);
  const { holder } = useSharedState(session);
  const main = useRef<HTMLElement>(null);

  // When the focused link vanishes with its view, the keyboard's focus would otherwise return to the very top.
  useEffect(() => {
    if (location.hash && document.activeElement === document.body) main.current?.focus({ preventScroll: true });
  }, [route]);
  useEffect(() => scrollTo(0, 0), [route.view, route.target]);

  if (isResuming()) return <Resuming />;
  if (route.view === "wall") return <WallView route={route} />;
  return (
    <>
      <TopBar view={route.view} holder={holder} />
      {/* The key drops all that one credential has loaded when another takes over. */}
      <main ref={main} key={holder} class="page" tabIndex={-1}>
        {viewOf(route)}
      </main>
      <ConfirmationHost />
      <Notice />
    </>
  );
}

function viewOf(route: ConsoleRoute): JSX.Element {
  if (route.target) return <BoardFrame route={route} />;
  switch (route.view) {
    case "sign-in":
      return <Welcome />;
    case "boards":
      return session.value.holder ? <BoardsView /> : <NotAllowed />;
    case "new-board":
      return holds("admin") ? <NewBoardView /> : <NotAllowed />;
    case "import":
      return holds("admin") ? <NewImportView /> : <NotAllowed />;
    case "players":
      return holds("moderate") ? <PlayersView route={route} /> : <NotAllowed />;
    case "keys":
      return isOwner() ? <KeysView /> : <NotAllowed />;
    case "operations":
      return isOwner() ? <OperationsView /> : <NotAllowed />;
    default:
      return session.value.holder ? <BoardsView /> : <Home />;
  }
}

function Notice(): JSX.Element {
  return (
    <div class="notice" aria-live="polite">
      {useSharedState(notice)}
    </div>
  );
}
