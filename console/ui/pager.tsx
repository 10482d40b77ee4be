import type { ComponentChildren, JSX } from "preact";
import type { Pages } from "../state/use-pages.ts";
import { Loaded } from "./loaded.tsx";

interface PagerProps extends Pick<Pages<unknown>, "previous" | "next"> {
  readonly children?: ComponentChildren;
}

/**
 * Previous and next buttons. They are never `disabled`, which would drop the keyboard's focus at the end of the list.
 */
export function Pager({ previous, next, children }: PagerProps): JSX.Element {
  return (
    <div class="pager row">
      {children}
      <button type="button" aria-disabled={!previous} onClick={previous}>
        Previous
      </button>
      <button type="button" aria-disabled={!next} onClick={next}>
        Next
      </button>
    </div>
  );
}

interface PagedProps<T> {
  readonly pages: Pages<T>;
  readonly children: (page: T) => ComponentChildren;
}

export function Paged<T>({ pages, children }: PagedProps<T>): JSX.Element {
  return (
    <>
      <Loaded answer={pages}>{children}</Loaded>
      {(pages.previous || pages.next) && <Pager previous={pages.previous} next={pages.next} />}
    </>
  );
}
