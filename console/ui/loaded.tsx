import type { ComponentChildren, JSX } from "preact";
import { errorText, sentence } from "../format/errors.ts";
import { isRefusal, type LoadState } from "../state/use-answer.ts";

interface LoadedProps<T> {
  readonly answer: LoadState<T>;
  /** Shown in place of the server's words when the caller may not see this. */
  readonly refused?: ComponentChildren;
  readonly children: (data: T) => ComponentChildren;
}

/** An answer in each of its states: loading, refused, failed, there, or there but out of date. */
export function Loaded<T>({ answer: { data, error }, refused, children }: LoadedProps<T>): JSX.Element {
  const why = error && sentence(errorText(error));
  if (isRefusal(error)) return <Empty>{refused ?? why}</Empty>;
  return (
    <>
      {error && <Failure>{data === undefined ? why : `${why} This may be out of date.`}</Failure>}
      {data !== undefined ? children(data) : !error && <div class="skeleton" role="status" aria-label="Loading" />}
    </>
  );
}

export function Failure({ children }: { readonly children: ComponentChildren }): JSX.Element {
  return (
    <p class="failure" role="alert">
      {children}
    </p>
  );
}

export function Empty({ children }: { readonly children: ComponentChildren }): JSX.Element {
  return <div class="empty">{children}</div>;
}
