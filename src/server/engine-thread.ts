/** The thread that writes. */
import { workerData } from "node:worker_threads";
import { Node } from "../cluster/node.ts";
import { Engine } from "../engine/engine.ts";
import { keyHash } from "../features/operations/keys.ts";
import { ALONE } from "../features/placement.ts";
import { Service } from "../features/service.ts";
import { memoryLimitBytes } from "../features/upkeep/memory-guard.ts";
import { openStore } from "../store/open.ts";
import { EngineChannel, failureOf } from "./channel/engine-channel.ts";
import type { Channel } from "./channel/messages.ts";
import type { EngineConfig } from "./config.ts";
import { runThread } from "./threads.ts";

const { config, channels } = workerData as { config: EngineConfig; channels: Channel[] };

function crash(error: unknown): void {
  queueMicrotask(() => {
    throw error;
  });
}

await runThread(async (log) => {
  const memoryBytes = memoryLimitBytes(config.memoryBytes);
  const store = await openStore(config.location, (warning) => log.warn({}, warning));
  const engine = await Engine.open({
    store,
    log,
    crash,
    keptVersionBytes: config.keptVersionBytes ?? { atMost: memoryBytes / 64 },
    duplicateBytes: memoryBytes / 8,
    localKeys: [{ id: "admin", name: "admin", hash: keyHash(config.adminKey), roles: ["admin"], createdAt: 0 }],
  });
  const options = config.cluster ?? { role: "writer", peerHost: "127.0.0.1", peerPort: 0 };
  const node = store.cluster && (await Node.open(engine, store.cluster, options));
  const service = await Service.create(engine, node ?? ALONE, config);
  await node?.attach(service, options, (error) => failureOf(error, log));
  const ends = channels.map((channel) => new EngineChannel(service, channel));
  engine.context.home.pool.onSlab = (slab) => {
    for (const end of ends) end.postSlab(slab);
  };
  const start = async (): Promise<void> => {
    await node?.join();
    await service.start();
  };
  const started = start().catch(crash);
  return {
    async stop() {
      await started;
      await service.stop();
      await node?.leave();
      await store.close();
    },
  };
});
