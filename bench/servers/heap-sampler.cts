/** Preloaded into each thread of a server: every ten seconds it collects garbage and notes what the heap still holds. */
const { writeFileSync, renameSync }: typeof import("node:fs") = require("node:fs");
const { threadId }: typeof import("node:worker_threads") = require("node:worker_threads");

const note = `${process.env.HEAP_NOTES}/${threadId}`;
setInterval(() => {
  globalThis.gc?.();
  writeFileSync(`${note}.new`, `${process.memoryUsage().heapUsed}`);
  renameSync(`${note}.new`, `${note}.bytes`);
}, 10_000).unref();
