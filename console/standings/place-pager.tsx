import type { ComponentChildren, JSX } from "preact";
import { numberText } from "../format/numbers.ts";
import { Form } from "../ui/form.tsx";
import { Pager } from "../ui/pager.tsx";

export const PAGE_SIZE = 15;

interface PlacePagerProps {
  readonly offset: number;
  readonly total: number;
  readonly onTurn: (offset: number) => void;
  readonly children?: ComponentChildren;
}

/** Turns the pages of a ranking, or jumps to any place in it. */
export function PlacePager({ offset, total, onTurn, children }: PlacePagerProps): JSX.Element | null {
  if (total === 0 && offset === 0) return null;
  const turnTo = (to: number): void => onTurn(Math.max(0, Math.min(to, total - 1)));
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
