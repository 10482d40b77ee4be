import type { JSX } from "preact";
import { hrefOf } from "../state/route.ts";
import { api } from "../state/session.ts";
import { isOutage, useAnswer } from "../state/use-answer.ts";
import { Loaded } from "../ui/loaded.tsx";
import { BoardFrame } from "./board-frame.tsx";
import { Welcome } from "./welcome.tsx";

const [DEMO, DEMO_LEAGUE] = ["demo", "demo-league"];

/** What a visitor with no key sees first: the demo if there is one. */
export function Home(): JSX.Element {
  const demo = useAnswer(() => api().top(DEMO, { limit: 1 }), []);
  const league = useAnswer(async () => demo.data && api().top(DEMO_LEAGUE, { limit: 1 }), [demo.data]);
  if (demo.error && !demo.data && !isOutage(demo.error)) return <Welcome />;
  return (
    <Loaded answer={demo.data ? { data: demo.data } : demo}>
      {() => (
        <BoardFrame route={{ view: "standings", target: DEMO }}>
          {league.data && <a href={hrefOf({ view: "league", target: DEMO_LEAGUE })}>League</a>}
        </BoardFrame>
      )}
    </Loaded>
  );
}
