/**
 * Events in columns. This is how they cross between threads and between nodes, and how they wait in the queue: a few
 * long values cost nothing to clone or to collect, where an object for each event would cost more than writing it.
 *
 *     text     | player id | event id | match id | ruleset | metadata | segment values |         for each event
 *     numbers  | start in text | player id length | event id length | completed at | score | place in extras |
 *     extras   | score | start and end in stored | score version | lengths of the three texts after the ids |
 *              | count of segments | name | length of its value | …                only for events with any of these
 *     stored   the events' extras in the JSON that a ledger row holds, which the engine only copies
 *     values   JSON: segment names, each once, and scores that are not one number. `extras` points into it.
 *
 * An event that goes to several boards is packed once.
 */
import type { EventExtras, ScoreEvent, Segments } from "../../rules/scores/commands.ts";
import type { SentScore } from "../../rules/scores/score.ts";

export interface PackedEvents {
  readonly text: string;
  readonly numbers: Float64Array;
  readonly extras: Float64Array;
  readonly stored: string;
  readonly values: string;
}

const [START, PLAYER_LENGTH, EVENT_LENGTH, COMPLETED_AT, SCORE, EXTRAS, NUMBERS] = [0, 1, 2, 3, 4, 5, 6];
const [LONG_SCORE, STORED_START, STORED_END, SCORE_VERSION] = [0, 1, 2, 3];
const [MATCH_LENGTH, RULESET_LENGTH, METADATA_LENGTH, SEGMENT_COUNT, SEGMENTS] = [4, 5, 6, 7, 8];
/** An empty text between two items of a JSON array. It cannot occur inside a text, where a quote is escaped. */
const SEPARATOR = ',"",';
const NONE = -1;
const NO_EXTRAS: EventExtras = {};

export class EventPacker {
  count = 0;
  readonly #texts: string[] = [];
  readonly #numbers: number[] = [];
  readonly #extras: number[] = [];
  readonly #values = new Map<unknown, number>();
  /** Each event's extras and then an empty text, and where each has its place in `#extras`. */
  readonly #toStore: (EventExtras | "")[] = [];
  readonly #storedAt: number[] = [];
  #length = 0;

  /** Gives the event's index in the batch. */
  add({ playerId, eventId, completedAt, score, extras }: ScoreEvent): number {
    const isNumber = typeof score === "number";
    const place = isNumber && !extras ? NONE : this.#extras.length;
    const start = this.#length;
    this.#numbers.push(start, this.#put(playerId), this.#put(eventId), completedAt, isNumber ? score : 0, place);
    if (place === NONE) return this.count++;

    const { matchId, ruleset, metadata, segments, scoreVersion = NONE } = extras ?? NO_EXTRAS;
    const column = this.#extras;
    column.push(isNumber ? NONE : this.#placeOf(score), NONE, NONE, scoreVersion);
    column.push(this.#put(matchId), this.#put(ruleset), this.#put(metadata), segments ? 0 : NONE);
    for (const name in segments) {
      column.push(this.#placeOf(name), this.#put(segments[name] ?? undefined));
      column[place + SEGMENT_COUNT]++;
    }
    if (extras) {
      this.#toStore.push(extras, "");
      this.#storedAt.push(place);
    }
    return this.count++;
  }

  finish(): PackedEvents {
    const extras = new Float64Array(this.#extras);
    // One call for the whole batch takes less than half the time of a call for each event.
    const stored = JSON.stringify([...this.#toStore, 0]);
    let start = 1;
    for (const place of this.#storedAt) {
      const end = stored.indexOf(SEPARATOR, start);
      extras[place + STORED_START] = start;
      extras[place + STORED_END] = end;
      start = end + SEPARATOR.length;
    }
    const values = JSON.stringify([...this.#values.keys()]);
    return { text: this.#texts.join(""), numbers: new Float64Array(this.#numbers), extras, stored, values };
  }

  #put(text: string | undefined): number {
    if (text === undefined) return NONE;
    this.#texts.push(text);
    this.#length += text.length;
    return text.length;
  }

  #placeOf(value: unknown): number {
    const known = this.#values.get(value);
    if (known === undefined) this.#values.set(value, this.#values.size);
    return known ?? this.#values.size - 1;
  }
}

export function packEvents(events: Iterable<ScoreEvent>): PackedEvents {
  const packer = new EventPacker();
  for (const event of events) packer.add(event);
  return packer.finish();
}

/** Reads packed events by index. The ids and metadata that it gives are slices, which keep the whole batch's text alive. */
export class EventBatch {
  readonly #packed: PackedEvents;
  #values: readonly unknown[] | undefined;

  constructor(packed: PackedEvents) {
    this.#packed = packed;
  }

  /** All its events, in order. */
  all(): EventList {
    const order = new Int32Array(this.#packed.numbers.length / NUMBERS).map((_, index) => index);
    return new EventList(this, order, 0, order.length);
  }

  playerId(index: number): string {
    const { text, numbers } = this.#packed;
    const start = numbers[index * NUMBERS + START] | 0;
    return text.slice(start, start + (numbers[index * NUMBERS + PLAYER_LENGTH] | 0));
  }

  completedAt(index: number): number {
    return this.#packed.numbers[index * NUMBERS + COMPLETED_AT];
  }

  hasSegments(index: number): boolean {
    const place = this.#packed.numbers[index * NUMBERS + EXTRAS] | 0;
    return place !== NONE && this.#packed.extras[place + SEGMENT_COUNT] > 0;
  }

  event(index: number): ScoreEvent {
    const { text, numbers, extras, stored } = this.#packed;
    const at = index * NUMBERS;
    const start = numbers[at + START] | 0;
    const playerEnd = start + (numbers[at + PLAYER_LENGTH] | 0);
    const eventEnd = playerEnd + (numbers[at + EVENT_LENGTH] | 0);
    const place = numbers[at + EXTRAS] | 0;
    const event = {
      playerId: text.slice(start, playerEnd),
      eventId: text.slice(playerEnd, eventEnd),
      score: numbers[at + SCORE] as SentScore,
      completedAt: numbers[at + COMPLETED_AT],
      extras: undefined as EventExtras | undefined,
      extrasJson: undefined as string | undefined,
    };
    if (place === NONE) return event;

    if (extras[place + LONG_SCORE] !== NONE) event.score = this.#value(extras[place + LONG_SCORE]);
    if (extras[place + STORED_START] === NONE) return event;
    let end = eventEnd;
    const next = (length: number): string | undefined => {
      if (length === NONE) return undefined;
      end += length;
      return text.slice(end - length, end);
    };
    const own = {
      matchId: next(extras[place + MATCH_LENGTH] | 0),
      scoreVersion: extras[place + SCORE_VERSION] === NONE ? undefined : extras[place + SCORE_VERSION],
      ruleset: next(extras[place + RULESET_LENGTH] | 0),
      segments: undefined as Segments | undefined,
      metadata: next(extras[place + METADATA_LENGTH] | 0),
    };
    if (extras[place + SEGMENT_COUNT] !== NONE) own.segments = this.#segments(place, end);
    event.extras = own;
    event.extrasJson = stored.slice(extras[place + STORED_START] | 0, extras[place + STORED_END] | 0);
    return event;
  }

  #segments(place: number, textStart: number): Segments {
    const { extras, text } = this.#packed;
    const segments: Record<string, string | null> = {};
    for (let i = 0, at = place + SEGMENTS, start = textStart; i < extras[place + SEGMENT_COUNT]; i++, at += 2) {
      const length = extras[at + 1] | 0;
      segments[this.#value<string>(extras[at])] = length === NONE ? null : text.slice(start, start + length);
      start += Math.max(0, length);
    }
    return segments;
  }

  #value<T>(place: number): T {
    this.#values ??= JSON.parse(this.#packed.values) as unknown[];
    return this.#values[place | 0] as T;
  }
}

/** Some events of a batch, such as those for one board. Taking a part of it copies no event. */
export class EventList implements Iterable<ScoreEvent> {
  readonly length: number;
  readonly #batch: EventBatch;
  readonly #order: Int32Array;
  readonly #start: number;

  /** Its events are those whose indexes stand in `order`, from `start` on. */
  constructor(batch: EventBatch, order: Int32Array, start: number, length: number) {
    this.#batch = batch;
    this.#order = order;
    this.#start = start;
    this.length = length;
  }

  static of(events: Iterable<ScoreEvent>): EventList {
    return new EventBatch(packEvents(events)).all();
  }

  get hasSegments(): boolean {
    for (let i = 0; i < this.length; i++) if (this.#batch.hasSegments(this.#order[this.#start + i])) return true;
    return false;
  }

  at(i: number): ScoreEvent {
    return this.#batch.event(this.#order[this.#start + i]);
  }

  completedAt(i: number): number {
    return this.#batch.completedAt(this.#order[this.#start + i]);
  }

  playerIds(): string[] {
    return Array.from({ length: this.length }, (_, i) => this.#batch.playerId(this.#order[this.#start + i]));
  }

  pick(indexes: readonly number[]): EventList {
    const order = new Int32Array(indexes.map((i) => this.#order[this.#start + i]));
    return new EventList(this.#batch, order, 0, order.length);
  }

  *[Symbol.iterator](): Iterator<ScoreEvent> {
    for (let i = 0; i < this.length; i++) yield this.at(i);
  }
}
