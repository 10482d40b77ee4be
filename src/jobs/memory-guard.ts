import type { Engine } from "../engine/engine.ts";
import { Refusal } from "../rules/refusal.ts";

const RESERVE_BYTES = 128 * 1024 * 1024;
const OUT_OF_MEMORY = new Refusal(
  "unavailable",
  "the server is nearly out of memory, so it takes no writes; reads go on",
);

/** Refuses writes while the machine, or the container, has little memory left, before the kernel ends the process. */
export function guardMemory({ writer, context }: Engine, availableBytes: number): void {
  const short = availableBytes < RESERVE_BYTES;
  if (short && !writer.refusal) {
    context.log.error({ availableBytes }, OUT_OF_MEMORY.message);
    writer.refusal = OUT_OF_MEMORY;
  } else if (!short && writer.refusal === OUT_OF_MEMORY) writer.refusal = undefined;
}
