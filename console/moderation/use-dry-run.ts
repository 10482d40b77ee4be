import { useRef, useState } from "preact/hooks";

export interface DryRun<T> {
  /** What the dry run found. It is absent whenever the form has been edited since that run began. */
  readonly result?: T;
  readonly start: (run: () => Promise<T>) => Promise<void>;
  /** Call it on every edit of the form. */
  readonly forget: () => void;
}

export function useDryRun<T>(): DryRun<T> {
  const [result, setResult] = useState<T>();
  const edits = useRef(0);
  function forget(): void {
    edits.current++;
    setResult(undefined);
  }
  async function start(run: () => Promise<T>): Promise<void> {
    forget();
    const startedAt = edits.current;
    const found = await run();
    if (edits.current === startedAt) setResult(found);
  }
  return { result, start, forget };
}
