import { receiveMessageOnPort } from "node:worker_threads";
import { type EngineLink, Reader } from "../../engine/publish/reader.ts";
import { Slabs } from "../../memory/slabs.ts";
import { refusalOf } from "../../rules/refusal.ts";
import type { Channel, EngineMessage, Question } from "./messages.ts";
import { WriteSender } from "./write-sender.ts";

type Chunk = IteratorResult<string | Uint8Array>;

/** A serving thread's end of its channel to the engine. It resolves once the engine has greeted it. */
export async function connectReader({ port, slabPort, acknowledged }: Channel): Promise<Reader> {
  const waiting = new Map<number, { resolve(value: unknown): void; reject(error: unknown): void }>();
  const writes = new WriteSender((batch) => port.postMessage(batch));
  let lastId = 0;
  const ask = <T>(question: Question): Promise<T> =>
    new Promise<T>((resolve, reject) => {
      waiting.set(++lastId, { resolve, reject });
      port.postMessage({ ...question, id: lastId });
    });

  const hear = (message: EngineMessage): void => {
    if ("notices" in message) {
      reader.take(message);
      Atomics.store(acknowledged, 0, BigInt(message.sequence));
      return;
    }
    if ("answered" in message) {
      writes.take(message);
      return;
    }
    const waiter = waiting.get(message.id);
    waiting.delete(message.id);
    if (message.failure) waiter?.reject(refusalOf(message.failure));
    else waiter?.resolve(message.value);
  };

  const link: EngineLink = {
    submit: (list, options) => writes.submit(list, options),
    call: (operation, input, caller) => ask({ type: "call", operation, input, caller }),
    async stream(operation, input, caller) {
      const stream = lastId + 1;
      let first: Chunk | undefined = await ask<Chunk>({ type: "stream", operation, input, caller });
      const iterator: AsyncIterator<string | Uint8Array> = {
        async next() {
          const chunk = first ?? (await ask<Chunk>({ type: "next", stream }));
          first = undefined;
          return chunk;
        },
        return: () => ask<Chunk>({ type: "cancel", stream }),
      };
      return { [Symbol.asyncIterator]: () => iterator };
    },
    open: (target, publicOnly, minVersion) => ask({ type: "open", target, publicOnly, minVersion }),
    touch: (stream) => void ask({ type: "touch", stream }),
    blocks: (stream, build, keys) => ask({ type: "blocks", stream, build, keys }),
    askHolders: (...asked) => ask({ type: "holders", asked }),
    drain() {
      for (let next = receiveMessageOnPort(port); next; next = receiveMessageOnPort(port))
        hear(next.message as EngineMessage);
    },
  };
  const reader = new Reader(link, new Slabs(() => receiveMessageOnPort(slabPort)?.message), Date.now);
  port.on("message", hear);
  await ask({ type: "touch", stream: 0 });
  return reader;
}
