import { useEffect, useMemo, useState } from "preact/hooks";
import { RankledgerError } from "../../src/client/index.ts";
import { Cell, useCell } from "./cell.ts";

/** Loading while it has neither. With both, the data is the last before the error. A refusal takes it away. */
export interface Answer<T> {
  readonly data?: T;
  readonly error?: Error;
}

export function isRefusal(error: unknown): boolean {
  return error instanceof RankledgerError && [401, 403].includes(error.status);
}

/** How often something that has no live stream is read again. */
export const POLL_MS = 2000;

/** Counts this tab's changes to the service. Everything on screen is read again after each. */
export const changes = new Cell(0);

/** A browser opens only six connections to a server, so tabs in the background give theirs up. */
const visible = new Cell(!document.hidden);
document.addEventListener("visibilitychange", () => visible.set(!document.hidden));

/** The newest value of a source. It starts afresh when `inputs` change, and starts again `everyMs` after it ends. */
export function useStream<T>(
  open: (signal: AbortSignal) => AsyncIterable<T>,
  inputs: readonly unknown[],
  everyMs?: number,
): Answer<T> {
  const question = useMemo(() => ({}), inputs);
  const [held, hold] = useState<Answer<T> & { readonly question?: object }>({});
  const shown = useCell(visible);

  useEffect(() => {
    if (!shown) return;
    const stop = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const run = async (): Promise<void> => {
      try {
        for await (const data of open(stop.signal)) if (!stop.signal.aborted) hold({ question, data });
      } catch (error) {
        if (stop.signal.aborted) return;
        hold((last) => ({
          question,
          data: last.question === question && !isRefusal(error) ? last.data : undefined,
          error: error as Error,
        }));
      }
      if (everyMs && !stop.signal.aborted) timer = setTimeout(run, everyMs);
    };
    run();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [question, shown, everyMs, useCell(changes)]);

  return held.question === question ? held : {};
}

export function useAnswer<T>(
  ask: (signal: AbortSignal) => Promise<T>,
  inputs: readonly unknown[],
  everyMs?: number,
): Answer<T> {
  async function* once(signal: AbortSignal): AsyncGenerator<T> {
    yield await ask(signal);
  }
  return useStream(once, inputs, everyMs);
}
