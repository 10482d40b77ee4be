// Preloaded into each thread of a server. It does what the JSON in the file $TROUBLE says, so the product needs no hooks.
const { readFileSync } = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const os = require("node:os");
const { isMainThread, workerData } = require("node:worker_threads");

const thread = isMainThread ? "main" : workerData?.channels ? "engine" : "http";
const read = () => JSON.parse(readFileSync(process.env.TROUBLE, "utf8"));

function override(owner, name, change) {
  const real = owner[name];
  owner[name] = () => change(real(), read());
}

override(Date, "now", (now, { clockShiftMs = 0 }) => now + clockShiftMs);
override(os, "freemem", (real, { freeBytes }) => freeBytes ?? real);
override(process, "constrainedMemory", (real, { limitBytes }) => limitBytes ?? real);
override(process, "availableMemory", (real, { cacheIsFull }) => (cacheIsFull ? 0 : real));
syncBuiltinESMExports();

setInterval(() => {
  if (read().crash === thread) throw new Error(`planted in the ${thread} thread`);
}, 20).unref();
