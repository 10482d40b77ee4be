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
  readonly events: readonly unknown[];
  readonly isBatch: boolean;
  readonly bytes: number;
  faults?: Fault[];
}

const utf8 = new TextDecoder("utf-8", { fatal: true });

export function readPayload(data: Uint8Array): Payload {
  let body: unknown;
  try {
    body = JSON.parse(utf8.decode(data));
  } catch (error) {
    return unreadable(`the message is not valid ${error instanceof SyntaxError ? `JSON: ${error.message}` : "UTF-8"}`);
  }
  if (!has(body, "events")) return { events: [body], isBatch: false, bytes: data.length, faults: undefined };
  if (!Array.isArray(body.events)) return unreadable("events must be a list");
  if (Object.keys(body).length > 1) return unreadable("a message with events may have no other field");
  return { events: body.events, isBatch: true, bytes: data.length, faults: undefined };
}

export function has<Field extends string>(value: unknown, field: Field): value is Record<Field, unknown> {
  return typeof value === "object" && value !== null && field in value;
}

function unreadable(detail: string): Payload {
  return { events: [], isBatch: false, bytes: 0, faults: [{ code: "invalid_request", detail }] };
}

export function describeFaults(faults: readonly Fault[]): string {
  const describe = ({ event, board, detail }: Fault): string =>
    `${event === undefined ? "" : `events[${event}]: `}${board === undefined ? "" : `${board}: `}${detail}`;
  return faults.map(describe).join("; ");
}
