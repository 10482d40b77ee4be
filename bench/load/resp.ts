/** Redis's wire protocol. A pipeline ends with a PING, so that its end is found without parsing the replies. */
import { type Bytes, digitsOf } from "./bytes.ts";
import type { Connection } from "./connection.ts";

const PONG = "+PONG\r\n";
const ERROR = /^-[A-Z].*/m;

/** Starts a command with its first words. The caller adds `more` arguments. */
export function command(out: Bytes, words: readonly string[], more = 0): void {
  out.ascii("*").decimal(words.length + more);
  out.ascii("\r\n");
  for (const word of words) sized(out, word.length).ascii(word).ascii("\r\n");
}

/** Starts an argument. The caller adds its bytes and a line end. */
export function sized(out: Bytes, length: number): Bytes {
  return out.ascii("$").decimal(length).ascii("\r\n");
}

export function integer(out: Bytes, value: number, prefix = ""): void {
  const sign = value < 0 ? "-" : "";
  const size = Math.abs(value);
  const digits = digitsOf(size);
  sized(out, prefix.length + sign.length + digits);
  out.ascii(prefix).ascii(sign).decimal(size, digits).ascii("\r\n");
}

export async function pipeline(connection: Connection, room: number, commands: (out: Bytes) => void): Promise<string> {
  const out = connection.request.start(room + 1024);
  commands(out);
  command(out, ["PING"]);
  const replies = (await connection.exchange(endsInPong)).toString("latin1");
  const error = ERROR.exec(replies);
  if (error) throw new Error(`Redis answered ${error[0]}`);
  return replies;
}

/** The numbers in a pipeline's replies, in order, however they are nested. A nil is not one of them. */
export function numbersIn(replies: string): number[] {
  const lines = replies.split("\r\n").filter((line) => /^[:\d-]/.test(line));
  return lines.map((line) => Number(line.replace(":", "")));
}

function endsInPong(received: Buffer): boolean {
  return received.toString("latin1", received.length - PONG.length) === PONG;
}
