/**
 * The requests of one turn, in columns: which of the batch's events each writes where. A request to a thousand boards
 * waits in this form, and gets its objects only when it is routed.
 *
 *     a request   | options | write count | a bound before each write, and one after the last | event indexes |
 *     a bound     | place in `targets` | place of the event indexes in `layout` |
 */
import type { Write } from "../../engine/gateway.ts";
import { type EventBatch, EventList, type EventPacker } from "../../engine/write/event-batch.ts";
import type { ListedWrite, ListedWrites } from "../../engine/write/write-router.ts";
import type { ScoreEvent } from "../../rules/scores/commands.ts";

const [OPTIONS, WRITE_COUNT, BOUNDS] = [0, 1, 2];
const [TARGET, INDEXES, BOUND_INTS] = [0, 1, 2];

export class WritePacker {
  readonly layout: number[] = [];
  targets = "";

  /** `options` is their place in the batch's list. An event that goes to several boards is packed once. */
  add(writes: readonly Write[], options: number, packer: EventPacker): void {
    const { layout } = this;
    let indexesAt = layout.push(options, writes.length) + (writes.length + 1) * BOUND_INTS;
    for (const { target, events } of writes) {
      layout.push(this.targets.length, indexesAt);
      this.targets += target;
      indexesAt += events.length;
    }
    layout.push(this.targets.length, indexesAt);
    const packed = writes.length > 1 ? new Map<ScoreEvent, number>() : undefined;
    for (const { events } of writes) {
      for (const event of events) {
        const index = packed?.get(event) ?? packer.add(event);
        packed?.set(event, index);
        layout.push(index);
      }
    }
  }
}

/** The writes of the request that starts at a place in the layout. */
export class PackedWrites implements ListedWrites {
  readonly length: number;
  readonly #events: EventBatch;
  readonly #layout: Int32Array;
  readonly #targets: string;
  readonly #start: number;

  constructor(events: EventBatch, layout: Int32Array, targets: string, start: number) {
    this.#events = events;
    this.#layout = layout;
    this.#targets = targets;
    this.#start = start;
    this.length = layout[start + WRITE_COUNT];
  }

  get options(): number {
    return this.#layout[this.#start + OPTIONS];
  }

  /** Where the next request starts. */
  get end(): number {
    return this.#bound(this.length, INDEXES);
  }

  at(write: number): ListedWrite {
    const first = this.#bound(write, INDEXES);
    return {
      target: this.#targets.slice(this.#bound(write, TARGET), this.#bound(write + 1, TARGET)),
      events: new EventList(this.#events, this.#layout, first, this.#bound(write + 1, INDEXES) - first),
    };
  }

  slice(): ListedWrite[] {
    const writes = Array<ListedWrite>(this.length);
    for (let write = 0; write < writes.length; write++) writes[write] = this.at(write);
    return writes;
  }

  #bound(write: number, field: number): number {
    return this.#layout[this.#start + BOUNDS + write * BOUND_INTS + field];
  }
}
