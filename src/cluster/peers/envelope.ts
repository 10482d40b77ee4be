/**
 * Seals what nodes send each other, with keys made from the installation's secret.
 *
 * A request carries a ticket, `sender.number.length.proof`. The proof is checked before the body is read, it holds for
 * one run of one recipient, and the recipient takes each number once. The ticket also gives the key that encrypts this
 * one request and its answer.
 */
import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  createSecretKey,
  type KeyObject,
  timingSafeEqual,
} from "node:crypto";

const TAG_BYTES = 16;
/** Requests travel on several connections, so they may overtake each other by this many. */
const OVERTAKING = 4096;
const TICKET = /^(([\w-]+)\.(\d+)\.(\d+))\.([0-9a-f]{64})$/;
const NONCES = { request: Buffer.alloc(12, 0), answer: Buffer.alloc(12, 1) };

export class Envelope {
  readonly #key: Buffer;

  constructor(key: Buffer) {
    this.#key = key;
  }

  /** Call it once for each direction. */
  seal(direction: keyof typeof NONCES, content: Buffer): Buffer {
    const cipher = createCipheriv("aes-256-gcm", this.#key, NONCES[direction]);
    return Buffer.concat([cipher.update(content), cipher.final(), cipher.getAuthTag()]);
  }

  /** Throws if a byte was changed. */
  open(direction: keyof typeof NONCES, sealed: Buffer): Buffer {
    const decipher = createDecipheriv("aes-256-gcm", this.#key, NONCES[direction], { authTagLength: TAG_BYTES });
    decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(sealed.subarray(0, -TAG_BYTES)), decipher.final()]);
  }
}

export class Tickets {
  readonly #key: KeyObject;
  readonly #nodeId: string;
  readonly #issued = new Map<string, number>();
  /** For each sender, the highest number taken so far in each place of a ring. */
  readonly #taken = new Map<string, Float64Array>();

  /** `nodeId` must be new with each run. */
  constructor(secret: Uint8Array, nodeId: string) {
    this.#key = createSecretKey(createHmac("sha256", secret).update("rankledger peers").digest());
    this.#nodeId = nodeId;
  }

  issue(recipient: string, content: Buffer): { ticket: string; body: Buffer; envelope: Envelope } {
    const number = (this.#issued.get(recipient) ?? 0) + 1;
    this.#issued.set(recipient, number);
    const claim = `${this.#nodeId}.${number}.${content.length + TAG_BYTES}`;
    const envelope = new Envelope(this.#derive("key", recipient, claim));
    const proof = this.#derive("proof", recipient, claim).toString("hex");
    return { ticket: `${claim}.${proof}`, body: envelope.seal("request", content), envelope };
  }

  /** Undefined for a ticket that is forged, is for another node or length, or has been used. */
  redeem(ticket: string, bodyBytes: number): Envelope | undefined {
    const [, claim, sender, number, length, proof] = TICKET.exec(ticket) ?? [];
    if (!claim || !timingSafeEqual(Buffer.from(proof, "hex"), this.#derive("proof", this.#nodeId, claim))) return;
    const taken = this.#taken.get(sender) ?? new Float64Array(OVERTAKING);
    if (+length !== bodyBytes || taken[+number % OVERTAKING] >= +number) return;
    taken[+number % OVERTAKING] = +number;
    this.#taken.set(sender, taken);
    return new Envelope(this.#derive("key", this.#nodeId, claim));
  }

  #derive(purpose: string, recipient: string, claim: string): Buffer {
    return createHmac("sha256", this.#key).update(`${purpose} ${recipient} ${claim}`).digest();
  }
}
