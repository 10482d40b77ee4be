// Both ends of the write path between a serving thread and the engine, on one thread.
import type { Gateway } from "../../src/engine/gateway.ts";
import { WriteReceiver } from "../../src/server/channel/write-receiver.ts";
import { WriteSender } from "../../src/server/channel/write-sender.ts";

export function connectWrites(engine, describe): Gateway["submit"] {
  const receiver = new WriteReceiver(engine, (answers) => sender.take(answers), describe);
  const sender = new WriteSender((batch) => receiver.take(batch));
  return (writes, options) => sender.submit(writes, options);
}
