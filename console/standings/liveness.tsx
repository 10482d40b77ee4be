import type { JSX } from "preact";
import type { Reading } from "../../src/client/index.ts";
import type { LoadState } from "../state/use-answer.ts";

interface LivenessProps {
  readonly answer: LoadState<Reading>;
  readonly paused?: boolean;
}

/** Shows whether the ranking on screen is current. */
export function Liveness({ answer: { data, error }, paused }: LivenessProps): JSX.Element | null {
  if (!data) return null;
  const [tone, text] = stateOf(data, error !== undefined, paused ?? false);
  return (
    <span class="tag liveness" data-tone={tone} role="status">
      {text}
    </span>
  );
}

function stateOf(reading: Reading, failing: boolean, paused: boolean): [tone: string, text: string] {
  if (failing) return ["bad", "Offline"];
  if (paused) return ["cool", "Paused"];
  if (reading.stale) return ["warning", `Stale: ${Math.round(reading.freshness_seconds)} s behind`];
  return reading.status === "OPEN" ? ["good", "Live"] : ["cool", reading.status];
}
