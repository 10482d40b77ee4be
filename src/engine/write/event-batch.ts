/**
 * Events in columns. This is how they cross between threads and between nodes, and how they wait in the queue: a few
 * long values cost nothing to clone or to collect, where an object for each event would cost more than writing it.
 *
 *     text     | player id | event id | match id | ruleset | metadata | extras as the ledger stores them |  each event
 *     numbers  | start in text | player id length | event id length | completed at | score | place in extras |
 *     extras   | score | segments | score version | lengths of the four texts after the ids |  only events with any
 *     values   JSON: the scores that are not one number, and each distinct set of segments. `extras` points into it.
 *
 * An event that goes to several boards is packed once.
 */
import type { EventExtras, ScoreEvent, Segments } from "../../rules/scores/commands.ts";
import type { SentScore } from "../../rules/scores/score.ts";

export interface PackedEvents {
  readonly text: string;
  readonly numbers: Float64Array;
  readonly extras: Float64Array;
  readonly values: string;
}

const [START, PLAYER_LENGTH, EVENT_LENGTH, COMPLETED_AT, SCORE, EXTRAS, NUMBERS] = [0, 1, 2, 3, 4, 5, 6];
const [LONG_SCORE, SEGMENTS, SCORE_VERSION, MATCH_LENGTH, RULESET_LENGTH, METADATA_LENGTH, JSON_LENGTH] = [
  0, 1, 2, 3, 4, 5, 6,
];
const NONE = -1;
const NO_EXTRAS: EventExtras = {};

export class EventPacker {
  count = 0;
  readonly #texts: string[] = [];
  readonly #numbers: number[] = [];
  readonly #extras: number[] = [];
  readonly #values = new Map<string, number>();
  #length = 0;

  /** Gives the event's index in the batch. */
  add({ playerId, eventId, completedAt, score, extras, extrasJson }: ScoreEvent): number {
    const isNumber = typeof score === "number";
    const place = isNumber && !extras ? NONE : this.#extras.length;
    const start = this.#length;
    this.#numbers.push(start, this.#put(playerId), this.#put(eventId), completedAt, isNumber ? score : 0, place);
    if (place === NONE) return this.count++;

    const { matchId, ruleset, metadata, segments, scoreVersion = NONE } = extras ?? NO_EXTRAS;
    const segmentsJson = segments && JSON.stringify(segments);
    this.#extras.push(
      isNumber ? NONE : this.#placeOf(JSON.stringify(score)),
      segmentsJson ? this.#placeOf(segmentsJson) : NONE,
      scoreVersion,
      this.#put(matchId),
      this.#put(ruleset),
      this.#put(metadata),
      this.#put(extrasJson ?? (extras && jsonOf(extras, segmentsJson))),
    );
    return this.count++;
  }

  finish(): PackedEvents {
    return {
      text: this.#texts.join(""),
      numbers: new Float64Array(this.#numbers),
      extras: new Float64Array(this.#extras),
      values: `[${[...this.#values.keys()]}]`,
    };
  }

  #put(text: string | undefined): number {
    if (text === undefined) return NONE;
    this.#texts.push(text);
    this.#length += text.length;
    return text.length;
  }

  #placeOf(json: string): number {
    const known = this.#values.get(json);
    if (known === undefined) this.#values.set(json, this.#values.size);
    return known ?? this.#values.size - 1;
  }
}

/** What `JSON.stringify` gives for the extras, without going through the segments again. */
function jsonOf({ matchId, scoreVersion, ruleset, metadata }: EventExtras, segmentsJson: string | undefined): string {
  let fields = matchId === undefined ? "" : `,"matchId":${JSON.stringify(matchId)}`;
  if (scoreVersion !== undefined) fields += `,"scoreVersion":${scoreVersion}`;
  if (ruleset !== undefined) fields += `,"ruleset":${JSON.stringify(ruleset)}`;
  if (segmentsJson !== undefined) fields += `,"segments":${segmentsJson}`;
  if (metadata !== undefined) fields += `,"metadata":${JSON.stringify(metadata)}`;
  return `{${fields.slice(1)}}`;
}

export function packEvents(events: Iterable<ScoreEvent>): PackedEvents {
  const packer = new EventPacker();
  for (const event of events) packer.add(event);
  return packer.finish();
}

/** Reads packed events by index. Every text that it gives is a slice, which keeps the whole batch's text alive. */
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
    return place !== NONE && this.#packed.extras[place + SEGMENTS] !== NONE;
  }

  event(index: number): ScoreEvent {
    const { text, numbers, extras } = this.#packed;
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

    event.score = this.#value<SentScore>(extras[place + LONG_SCORE]) ?? event.score;
    if (extras[place + JSON_LENGTH] === NONE) return event;
    let end = eventEnd;
    const next = (length: number): string | undefined => {
      if (length === NONE) return undefined;
      end += length;
      return text.slice(end - length, end);
    };
    event.extras = {
      matchId: next(extras[place + MATCH_LENGTH] | 0),
      scoreVersion: extras[place + SCORE_VERSION] === NONE ? undefined : extras[place + SCORE_VERSION],
      ruleset: next(extras[place + RULESET_LENGTH] | 0),
      segments: this.#value<Segments>(extras[place + SEGMENTS]),
      metadata: next(extras[place + METADATA_LENGTH] | 0),
    };
    event.extrasJson = next(extras[place + JSON_LENGTH] | 0);
    return event;
  }

  #value<T>(place: number): T | undefined {
    if (place === NONE) return undefined;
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
