/** Just enough HTTP/1.1 to load a server for less CPU than the server spends. */
import { randomBytes } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import type { Bytes } from "./bytes.ts";
import { type Connection, LOOPBACK } from "./connection.ts";

/** Every request carries this key, and every server checks it. */
export const KEY = randomBytes(24).toString("hex");

const HEADERS = ` HTTP/1.1\r\nhost: ${LOOPBACK}\r\nauthorization: Bearer ${KEY}\r\n`;
const LENGTH_DIGITS = 8;
const GET_HEADERS = Buffer.from(`${HEADERS}\r\n`);
const POST_HEADERS = Buffer.from(`${HEADERS}content-type: application/json\r\ncontent-length: 00000000\r\n\r\n`);
const BLANK_LINE = Buffer.from("\r\n\r\n");
const HEAD_ROOM = 1024;
const BACK_OFF_MS = 20;

type Writing = (out: Bytes) => void;

export function writeGet(out: Bytes, path: Writing): Bytes {
  path(out.start(HEAD_ROOM).ascii("GET "));
  return out.copy(GET_HEADERS);
}

export function get(connection: Connection, path: Writing): Promise<Buffer> {
  writeGet(connection.request, path);
  return send(connection);
}

type SendWithBody = (connection: Connection, path: string, room: number, body: Writing) => Promise<Buffer>;

export const post: SendWithBody = (...request) => sendWithBody("POST ", ...request);
export const put: SendWithBody = (...request) => sendWithBody("PUT ", ...request);

function sendWithBody(method: string, ...[connection, path, room, body]: Parameters<SendWithBody>): Promise<Buffer> {
  const out = connection.request.start(HEAD_ROOM + room);
  const bodyStart = out.ascii(method).ascii(path).copy(POST_HEADERS).length;
  body(out);
  out.patch(bodyStart - BLANK_LINE.length, out.length - bodyStart, LENGTH_DIGITS);
  return send(connection);
}

export function parseAnswer<T>(answer: Buffer): T {
  return JSON.parse(answer.toString("utf8", answer.indexOf(BLANK_LINE)));
}

/** A full queue is waited out, and the wait counts as latency. Any other refusal fails the scenario. */
async function send(connection: Connection): Promise<Buffer> {
  for (; ; await setTimeout(BACK_OFF_MS)) {
    const answer = await connection.exchange(isWhole);
    const status = answer.toString("latin1", 9, 12);
    if (status === "200") return answer;
    if (status !== "429") throw new Error(`answered ${status}: ${JSON.stringify(parseAnswer(answer))}`);
    if (!/^retry-after: \d/im.test(answer.toString("latin1"))) throw new Error("wrong answer: 429 with no Retry-After");
  }
}

function isWhole(received: Buffer): boolean {
  const headEnd = received.indexOf(BLANK_LINE);
  if (headEnd < 0) return false;
  const length = /content-length: (\d+)/i.exec(received.toString("latin1", 0, headEnd));
  if (!length) throw new Error(`an answer has no length: ${received.toString("latin1", 0, headEnd)}`);
  return received.length >= headEnd + BLANK_LINE.length + Number(length[1]);
}
