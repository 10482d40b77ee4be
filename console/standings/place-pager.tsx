import type { ComponentChildren, JSX } from "preact";
import { numberText } from "../format/numbers.ts";
import { type ConsoleRoute, go } from "../state/route.ts";
import { Form } from "../ui/form.tsx";
import { Pager } from "../ui/pager.tsx";

export const PAGE_SIZE = 15;

/** How many rows come before the route's page. */
export function offsetOf({ place }: ConsoleRoute): number {
  return /^[1-9]\d{0,11}$/.test(place ?? "") ? Number(place) - 1 : 0;
}

/** The route's `place` for the page that has the row at this position. */
export function placeOf(position = 0): string | undefined {
  return placeAt(position - (position % PAGE_SIZE));
}

function placeAt(offset: number): string | undefined {
  return offset > 0 ? `${offset + 1}` : undefined;
}

interface PlacePagerProps {
  readonly route: ConsoleRoute;
  readonly total: number;
  readonly children?: ComponentChildren;
}

/** Turns the pages of a ranking, or jumps to any place in it. The place is kept in the address. */
export function PlacePager({ route, total, children }: PlacePagerProps): JSX.Element | null {
  const offset = offsetOf(route);
  if (total === 0 && offset === 0) return null;
  const turnTo = (to: number): void => go({ ...route, place: placeAt(Math.min(to, total - 1)) });
  return (
    <Pager
      previous={offset > 0 ? () => turnTo(offset - PAGE_SIZE) : undefined}
      next={offset + PAGE_SIZE < total ? () => turnTo(offset + PAGE_SIZE) : undefined}
    >
      <span class="note">{total > offset && rangeText(offset, total)}</span>
      <Form inline onSubmit={(values) => turnTo((values.number("place") ?? 1) - 1)}>
        <input name="place" type="number" min={1} aria-label="Go to place" placeholder="Go to" />
      </Form>
      {children}
    </Pager>
  );
}

function rangeText(offset: number, total: number): string {
  return `${numberText(offset + 1)}–${numberText(Math.min(offset + PAGE_SIZE, total))} of ${numberText(total)}`;
}
