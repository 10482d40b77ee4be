import { availableParallelism } from "node:os";
import { setFlagsFromString } from "node:v8";
import { MessageChannel } from "node:worker_threads";
import type { Channel } from "./channel/messages.ts";
import type { EngineConfig, ServerConfig } from "./config.ts";
import { tallyBuffer } from "./metrics/tally.ts";
import { type Supervision, startThread, type Thread, YOUNG_MB } from "./threads.ts";

export interface Server {
  readonly port: number;
  /** Answers the requests under way, then closes the database. */
  stop(): Promise<void>;
}

/** Starts the engine's thread, and gives the lines for this many threads that will read from it. */
export function startEngine(
  config: EngineConfig,
  readers: number,
  supervision: Supervision,
): { started: Promise<Thread<void>>; channels: Channel[] } {
  const pairs = Array.from({ length: readers }, (): [Channel, Channel] => {
    const [main, slabs] = [new MessageChannel(), new MessageChannel()];
    const acknowledged = new BigInt64Array(new SharedArrayBuffer(8));
    return [
      { port: main.port1, slabPort: slabs.port1, acknowledged },
      { port: main.port2, slabPort: slabs.port2, acknowledged },
    ];
  });
  const ends = pairs.map(([end]) => end);
  const file = new URL("./engine-thread.js", import.meta.url);
  // Node sizes the heap like this by itself under a container's limit, and V8 collects sooner as a heap nears its size.
  const heap = config.memoryBytes ? { maxOldGenerationSizeMb: config.memoryBytes / 2 / 2 ** 20 } : {};
  const started = startThread<void>(file, { config, channels: ends }, ends.flatMap(portsOf), supervision, heap);
  return { started, channels: pairs.map(([, channel]) => channel) };
}

export async function startServer(config: ServerConfig, supervision: Supervision): Promise<Server> {
  if (config.threads > 1 && !canSharePort()) {
    throw new Error(
      "more than one HTTP thread needs Node 22.12 or later, or Bun, on Linux: only there can threads share a port",
    );
  }
  // Writes keep their requests alive through a commit. V8 learns from that to allocate every request in the old
  // generation, where those of reads then keep their garbage alive: that was a quarter of a plain GET.
  setFlagsFromString("--no-allocation-site-pretenuring");
  // With no core to spare, the collector's helpers only take turns with the thread that is waiting for them.
  if (availableParallelism() <= config.threads + 1) setFlagsFromString("--no-parallel-scavenge");
  const { started, channels } = startEngine(config, config.threads, supervision);
  const buffers = channels.map(tallyBuffer);
  const startHttp = (channel: Channel, port: number): Promise<Thread<number>> =>
    startThread(
      new URL("./http-thread.js", import.meta.url),
      { config: { ...config, port }, channel, tallies: { buffers, own: channels.indexOf(channel) } },
      portsOf(channel),
      supervision,
      { maxYoungGenerationSizeMb: YOUNG_MB.http },
    );
  const [engine, first] = await Promise.all([started, startHttp(channels[0], config.port)]);
  const others = await Promise.all(channels.slice(1).map((channel) => startHttp(channel, first.value)));
  return {
    port: first.value,
    async stop() {
      await Promise.all([first, ...others].map((thread) => thread.stop()));
      await engine.stop();
    },
  };
}

function portsOf(channel: Channel): Channel["port"][] {
  return [channel.port, channel.slabPort];
}

function canSharePort(): boolean {
  const [major, minor] = process.versions.node.split(".").map(Number);
  return process.platform === "linux" && (major > 22 || (major === 22 && minor >= 12));
}
