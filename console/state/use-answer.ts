import { useEffect, useMemo, useState } from "preact/hooks";
import { RankledgerError } from "../../src/client/index.ts";
import { SharedState, useSharedState } from "./shared-state.ts";

/**
 * The state of a read. With neither field it is loading. With both, `data` is the last value before the error. A
 * refusal clears `data`.
 */
export interface LoadState<T> {
  readonly data?: T;
  readonly error?: Error;
}

export function isRefusal(error: unknown): boolean {
  return error instanceof RankledgerError && [401, 403].includes(error.status);
}

/** Whether a request may succeed if it is only sent again. */
export function isOutage(error: unknown): boolean {
  return error instanceof RankledgerError && (error.status === 0 || error.status === 429 || error.status >= 500);
}

/** How often something that has no live stream is read again. */
export const POLL_MS = 2000;

/** Counts this tab's changes to the service. Everything on screen is read again after each. */
export const changes = new SharedState(0);

/** Whether this tab is visible. Hidden tabs close their connections, since a browser opens only six to a server. */
const visible = new SharedState(!document.hidden);
document.addEventListener("visibilitychange", () => visible.set(!document.hidden));

/**
 * The newest value of a source. It starts afresh when `inputs` change, and starts again `everyMs` after it ends. After
 * an outage it always starts again, and soon.
 */
export function useStream<T>(
  open: (signal: AbortSignal) => AsyncIterable<T>,
  inputs: readonly unknown[],
  everyMs?: number,
): LoadState<T> {
  const question = useMemo(() => ({}), inputs);
  const [held, hold] = useState<LoadState<T> & { readonly question?: object }>({});
  const shown = useSharedState(visible);

  useEffect(() => {
    if (!shown) return;
    const stop = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const run = async (): Promise<void> => {
      let waitMs = everyMs;
      try {
        for await (const data of open(stop.signal)) if (!stop.signal.aborted) hold({ question, data });
      } catch (error) {
        if (stop.signal.aborted) return;
        if (isOutage(error)) waitMs = Math.min(everyMs ?? POLL_MS, POLL_MS);
        hold((last) => ({
          question,
          data: last.question === question && !isRefusal(error) ? last.data : undefined,
          error: error as Error,
        }));
      }
      if (waitMs && !stop.signal.aborted) timer = setTimeout(run, waitMs);
    };
    run();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [question, shown, everyMs, useSharedState(changes)]);

  return held.question === question ? held : {};
}

export function useAnswer<T>(
  ask: (signal: AbortSignal) => Promise<T>,
  inputs: readonly unknown[],
  everyMs?: number,
): LoadState<T> {
  async function* once(signal: AbortSignal): AsyncGenerator<T> {
    yield await ask(signal);
  }
  return useStream(once, inputs, everyMs);
}
