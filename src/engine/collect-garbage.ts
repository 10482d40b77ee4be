import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/**
 * Collects this thread's garbage now. V8 does not count shared buffers when it decides to collect, so one that has been
 * dropped could otherwise stay for good. Bun has no such flag.
 */
export function collectGarbage(): void {
  if (process.versions.bun) return;
  setFlagsFromString("--expose-gc");
  (runInNewContext("gc") as () => void)();
}
