import type { JSX } from "preact";
import { LIMITS } from "../../src/client/index.ts";
import { type ConsoleRoute, go, hrefOf } from "../state/route.ts";
import { api } from "../state/session.ts";
import { useAnswer } from "../state/use-answer.ts";
import { Form } from "../ui/form.tsx";

const MOST_LINKS = 6;
const RESAMPLE_MS = 60_000;

/** Picks a segment. The API lists no values, so it offers those found on the top page, and any other can be typed. */
export function SegmentPicker({ route }: { readonly route: ConsoleRoute }): JSX.Element | null {
  const { data } = useAnswer(() => api().top(route.target, { limit: LIMITS.pageSize }), [route.target], RESAMPLE_MS);
  const pairs = data?.entries.flatMap(({ segments = {} }) => Object.entries(segments)) ?? [];
  const found = [...new Set(pairs.map((pair) => pair.join(":")))].sort();
  const linked = new Set([...found.slice(0, MOST_LINKS), ...(route.segment ? [route.segment] : [])]);
  if (!data || linked.size === 0) return null;

  const oneName = new Set(pairs.map(([name]) => name)).size === 1;
  const link = (segment: string | undefined, text: string): JSX.Element => (
    <a key={segment} href={hrefOf({ ...route, segment })} aria-current={segment === route.segment || undefined}>
      {text}
    </a>
  );
  return (
    <>
      <nav class="segments" aria-label="Segments">
        {link(undefined, "All")}
        {[...linked].map((segment) => link(segment, oneName ? segment.slice(segment.indexOf(":") + 1) : segment))}
      </nav>
      {(found.length > MOST_LINKS || data.next_cursor) && (
        <Form inline onSubmit={(values) => go({ ...route, segment: values.text("segment") })}>
          <input name="segment" list="segments" size={12} aria-label="Another segment" placeholder="name:value" />
          <datalist id="segments">
            {found.map((segment) => (
              <option key={segment} value={segment} />
            ))}
          </datalist>
        </Form>
      )}
    </>
  );
}
