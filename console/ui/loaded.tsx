import type { ComponentChildren, JSX } from "preact";
import { isRefusal, type LoadState } from "../state/use-answer.ts";

interface LoadedProps<T> {
  readonly answer: LoadState<T>;
  /** Shown in place of the server's words when the caller may not see this. */
  readonly refused?: ComponentChildren;
  readonly children: (data: T) => ComponentChildren;
}

/** An answer in each of its states: loading, refused, failed, there, or there but out of date. */
export function Loaded<T>({ answer: { data, error }, refused, children }: LoadedProps<T>): JSX.Element {
  if (isRefusal(error)) return <Empty>{refused ?? error?.message}</Empty>;
  return (
    <>
      {error && <Failure>{data === undefined ? error.message : `This may be out of date: ${error.message}`}</Failure>}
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
