/** A thread that serves requests, and reads the engine's memory to answer them. */
import { executionAsyncResource } from "node:async_hooks";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo, ListenOptions } from "node:net";
import { workerData } from "node:worker_threads";
import { nodeListener } from "../http/transport/node-transport.ts";
import { appFor } from "./app.ts";
import type { Channel } from "./channel/messages.ts";
import { connectReader } from "./channel/reader-channel.ts";
import type { HttpConfig } from "./config.ts";
import type { Tallies } from "./metrics/tally.ts";
import { runThread } from "./threads.ts";
import { addressReader } from "./trusted-proxies.ts";

const DRAIN_MS = 20_000;

// On Node 20, once a collection has freed every tick object, `process.nextTick` builds each new one on V8's slow path.
// One that stays alive keeps their shape known.
process.nextTick(() => Object.assign(globalThis, { keptTick: executionAsyncResource() }));

const { config, channel, tallies } = workerData as { config: HttpConfig; channel: Channel; tallies: Tallies };

await runThread(async (log) => {
  const stopping = new AbortController();
  const app = appFor(await connectReader(channel), tallies, config, log, stopping.signal);
  const { host, port, threads, keepAliveSeconds, trustedProxies } = config;
  const listener = nodeListener(app, addressReader(trustedProxies));
  const server = createServer({ keepAliveTimeout: keepAliveSeconds * 1000 }, listener);
  await once(server.listen({ host, port, backlog: 8192, reusePort: threads > 1 } as ListenOptions), "listening");
  return {
    value: (server.address() as AddressInfo).port,
    async stop() {
      stopping.abort();
      const closed = once(server.close(), "close");
      // A connection that is busy now becomes idle when it has its answer.
      setInterval(() => server.closeIdleConnections(), 10);
      setTimeout(() => server.closeAllConnections(), DRAIN_MS);
      await closed;
    },
  };
});
