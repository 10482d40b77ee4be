import type { JSX } from "preact";
import { api } from "../state/session.ts";
import { useAnswer } from "../state/use-answer.ts";
import { Loaded } from "../ui/loaded.tsx";
import { BoardFrame } from "./board-frame.tsx";
import { Welcome } from "./welcome.tsx";

const DEMO = "demo";

/** What a visitor with no key sees first: the demo if there is one. */
export function Home(): JSX.Element {
  const demo = useAnswer(() => api().top(DEMO, { limit: 1 }), []);
  if (demo.error && !demo.data) return <Welcome />;
  return (
    <Loaded answer={{ data: demo.data }}>{() => <BoardFrame route={{ view: "standings", target: DEMO }} />}</Loaded>
  );
}
