/** Preloaded into each thread of a server, so that midnight comes without a wait. */
const realNow = Date.now;
const shiftMs = Number(process.env.CLOCK_SHIFT_MS);
Date.now = (): number => realNow() + shiftMs;
