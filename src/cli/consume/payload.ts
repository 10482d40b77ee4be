import type { ClientErrorCode } from "../../client/index.ts";

/** Why a message, or one of its events, was not recorded. */
export interface Fault {
  readonly code: ClientErrorCode | "no_boards";
  readonly detail: string;
  /** The event's index, in a message with `events`. */
  readonly event?: number;
  readonly board?: string;
}

/** A message's events, and what became of them when they were last sent. The server validates the events. */
export interface Payload {
  /** The events as JSON, with commas between them. They wait as bytes, which cost the collector nothing. */
  readonly json: Uint8Array;
  readonly count: number;
  /** How many of them name their boards. */
  readonly addressed: number;
  readonly isBatch: boolean;
  faults?: Fault[];
}

const utf8 = new TextDecoder("utf-8", { fatal: true });
const BATCH_START = /^\s*\{\s*"events"\s*:\s*\[/;
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT] = Buffer.from("[]{");

export function readPayload(data: Uint8Array): Payload {
  try {
    return parsePayload(data);
  } catch (error) {
    if (error instanceof RangeError) return unreadable("the message is nested too deeply");
    return unreadable(`the message is not valid ${error instanceof SyntaxError ? `JSON: ${error.message}` : "UTF-8"}`);
  }
}

function parsePayload(data: Uint8Array): Payload {
  const text = utf8.decode(data);
  const body: unknown = JSON.parse(text);
  // Decoding drops a byte order mark, which must not end up in the middle of a request.
  if (!has(body, "events")) return payloadOf([body], data[0] === OPEN_OBJECT ? data : Buffer.from(text), false);
  if (!Array.isArray(body.events)) return unreadable("events must be a list");
  if (Object.keys(body).length > 1) return unreadable("a message with events may have no other field");
  // The outer brackets enclose more than the list if the field is given twice, in whatever spelling.
  const isPlain = BATCH_START.test(text) && !text.includes("\\u") && !text.includes('"events"', text.indexOf("["));
  const list = isPlain ? data : Buffer.from(JSON.stringify(body.events));
  return payloadOf(body.events, list.subarray(list.indexOf(OPEN_LIST) + 1, list.lastIndexOf(CLOSE_LIST)), true);
}

function payloadOf(events: readonly unknown[], json: Uint8Array, isBatch: boolean): Payload {
  const addressed = events.reduce<number>((count, event) => count + Number(has(event, "boards")), 0);
  return { json, count: events.length, addressed, isBatch, faults: undefined };
}

export function eventsOf({ json }: Payload): unknown[] {
  return JSON.parse(`[${utf8.decode(json)}]`);
}

export function has<Field extends string>(value: unknown, field: Field): value is Record<Field, unknown> {
  return typeof value === "object" && value !== null && field in value;
}

function unreadable(detail: string): Payload {
  return { ...payloadOf([], new Uint8Array(), false), faults: [{ code: "invalid_request", detail }] };
}

export function describeFaults(faults: readonly Fault[]): string {
  const describe = ({ event, board, detail }: Fault): string =>
    `${event === undefined ? "" : `events[${event}]: `}${board === undefined ? "" : `${board}: `}${detail}`;
  return faults.map(describe).join("; ");
}
