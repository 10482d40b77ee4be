/**
 * A backup is a line that names the format, then frames. Each frame's checksum also covers the one before, so no frame
 * can be changed, dropped or moved unnoticed. An empty frame is the last.
 *
 *     | length (4) | payload | SHA-256 of the previous checksum and this payload (32) |
 */
import { createHash } from "node:crypto";

const SIGNATURE = Buffer.from("rankledger backup 1\n");
const LENGTH_BYTES = 4;
const CHECKSUM_BYTES = 32;
const MOST_PAYLOAD_BYTES = 2 ** 29;

export async function* writeFrames(payloads: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let checksum: Uint8Array = SIGNATURE;
  const frame = (payload: Uint8Array): Uint8Array => {
    if (payload.length > MOST_PAYLOAD_BYTES) throw new Error("The store has rows too large to back up.");
    const length = Buffer.alloc(LENGTH_BYTES);
    length.writeUInt32BE(payload.length);
    checksum = checksumOf(checksum, payload);
    return Buffer.concat([length, payload, checksum]);
  };
  yield Buffer.from(SIGNATURE);
  for await (const payload of payloads) yield frame(payload);
  yield frame(new Uint8Array(0));
}

/** Yields only payloads that passed their check, and returns only if the backup was whole. */
export async function* readFrames(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  const input = new ChunkReader(chunks);
  try {
    if (!SIGNATURE.equals(await input.take(SIGNATURE.length))) {
      throw new Error("This is not a rankledger backup, or it is from a newer rankledger.");
    }
    for (let checksum: Uint8Array = SIGNATURE; ; ) {
      const length = (await input.take(LENGTH_BYTES)).readUInt32BE();
      if (length > MOST_PAYLOAD_BYTES) throw damaged("a frame is too long");
      const payload = await input.take(length);
      checksum = checksumOf(checksum, payload);
      if (!(await input.take(CHECKSUM_BYTES)).equals(checksum)) throw damaged("a checksum does not match");
      if (length === 0) break;
      yield payload;
    }
    if (await input.hasMore()) throw damaged("it goes on after its end");
  } finally {
    await input.close();
  }
}

export function damaged(cause: string): Error {
  return new Error(`The backup is damaged: ${cause}.`);
}

function checksumOf(previous: Uint8Array, payload: Uint8Array): Buffer {
  return createHash("sha256").update(previous).update(payload).digest();
}

class ChunkReader {
  readonly #chunks: AsyncIterator<Uint8Array>;
  #rest: Uint8Array = new Uint8Array(0);

  constructor(chunks: AsyncIterable<Uint8Array>) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  async take(length: number): Promise<Buffer> {
    const pieces: Uint8Array[] = [];
    for (let missing = length; missing > 0; ) {
      if (!(await this.hasMore())) throw damaged("it is cut short");
      const piece = this.#rest.subarray(0, missing);
      pieces.push(piece);
      this.#rest = this.#rest.subarray(piece.length);
      missing -= piece.length;
    }
    return Buffer.concat(pieces);
  }

  async hasMore(): Promise<boolean> {
    while (this.#rest.length === 0) {
      const next = await this.#chunks.next();
      if (next.done) return false;
      this.#rest = next.value;
    }
    return true;
  }

  async close(): Promise<void> {
    await this.#chunks.return?.();
  }
}
