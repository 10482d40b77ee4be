import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type ConsoleRoute, hrefOf } from "../state/route.ts";
import { api } from "../state/session.ts";
import { useAnswer } from "../state/use-answer.ts";
import { SegmentValues } from "./segment-values.tsx";

const MOST_LINKS = 6;
const REFRESH_MS = 30_000;

interface SegmentPickerProps {
  readonly route: ConsoleRoute;
  readonly names: readonly string[];
}

/** Picks a segment. A name with a few values has a link for each; any other value is typed, or found by pages. */
export function SegmentPicker({ route, names }: SegmentPickerProps): JSX.Element | null {
  const [browsing, setBrowsing] = useState(false);
  const { data } = useAnswer(
    (signal) => Promise.all(names.map((name) => firstValues(route.target, name, signal))),
    [route.target, names.join()],
    REFRESH_MS,
  );
  if (!data) return null;

  const linked: string[] = [];
  const crowded: string[] = [];
  for (const [i, segments] of data.entries()) {
    if (linked.length + segments.length <= MOST_LINKS) linked.push(...segments);
    else crowded.push(names[i]);
  }
  if (route.segment && !linked.includes(route.segment)) linked.push(route.segment);
  if (linked.length + crowded.length === 0) return null;

  const firstName = `${linked[0]?.split(":")[0]}:`;
  const link = (segment: string | undefined, text: string): JSX.Element => (
    <a
      key={segment}
      href={hrefOf({ ...route, segment })}
      aria-current={segment === route.segment || undefined}
      dir="auto"
    >
      {text}
    </a>
  );
  return (
    <>
      <nav class="segments" aria-label="Segments">
        {link(undefined, "All")}
        {linked.map((segment) =>
          link(segment, segment.startsWith(firstName) ? segment.slice(firstName.length) : segment),
        )}
      </nav>
      {crowded.length > 0 && (
        <button type="button" aria-expanded={browsing} onClick={() => setBrowsing(!browsing)}>
          More segments
        </button>
      )}
      {browsing && crowded.length > 0 && <SegmentValues route={route} names={crowded} />}
    </>
  );
}

/** One more than can be linked, as `name:value`. */
async function firstValues(season: string, name: string, signal: AbortSignal): Promise<string[]> {
  const request = { params: { season, name }, query: { limit: MOST_LINKS + 1 } };
  const { values } = await api().call("segmentValues", request, { signal });
  return values.map(({ value }) => `${name}:${value}`);
}
