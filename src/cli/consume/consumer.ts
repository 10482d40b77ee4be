/**
 * The consuming loop. A message is acknowledged only when the ledger has its events or the broker has its dead letter.
 * Anything else leaves it to be delivered again, and the server counts an event id once.
 */
import pLimit from "p-limit";
import { RankledgerError } from "../../client/index.ts";
import { backOff } from "../../client/retry.ts";
import { counted, printable } from "../terminal/terminal.ts";
import { type Broker, type Message, SetupError } from "./broker.ts";
import type { Counts } from "./metrics.ts";
import { describeFaults, type Fault, type Payload, readPayload } from "./payload.ts";
import type { Recorder } from "./recorder.ts";

const REASON_HEADER = "rankledger-reason";
const REASON_LENGTH = 1000;
const DEAD_LETTERS_AT_ONCE = 64;
const REPEAT_WARNING_MS = 10_000;
/** One message may get these through its own fault. Every message gets them from the wrong key, server or --season. */
const UNROUTABLE: readonly Fault["code"][] = [
  "forbidden",
  "board_not_found",
  "season_not_found",
  "wrong_season",
  "no_boards",
];

export interface ConsumerOptions {
  readonly broker: Broker;
  readonly recorder: Recorder;
  readonly counts: Counts;
  /** Unroutable messages that may become dead letters while no event is recorded. */
  readonly maxUnroutable: number;
  readonly log: (line: string) => void;
}

export class Consumer {
  readonly #options: ConsumerOptions;
  readonly #failure = new AbortController();
  readonly #stop: AbortSignal;
  readonly #warnedAt = new Map<string, number>();
  /** Unroutable messages that became dead letters since an event was last recorded. */
  #unroutable = 0;

  constructor(options: ConsumerOptions, stop: AbortSignal) {
    this.#options = options;
    this.#stop = AbortSignal.any([stop, this.#failure.signal]);
  }

  /** Resolves after a stop, and rejects on a fault of the set-up. */
  async run(): Promise<void> {
    const { broker, recorder, log } = this.#options;
    try {
      await this.#retrying("server", () => recorder.check());
      log("consuming");
      await this.#retrying("broker", () => broker.consume(this.#handle, this.#stop));
    } catch (error) {
      if (!this.#stop.aborted) throw error;
    }
    this.#failure.signal.throwIfAborted();
  }

  readonly #handle = async (messages: readonly Message[]): Promise<boolean> => {
    const { broker, counts } = this.#options;
    try {
      const fresh = messages.filter((message) => !broker.hasHeader(message, REASON_HEADER));
      const payloads = fresh.map(({ data, payload }) => payload ?? readPayload(data));
      await this.#record(payloads);
      const refused = await this.#storeDeadLetters(fresh, payloads);
      const skipped = messages.length - fresh.length;
      if (skipped > 0)
        this.#warn("skipped", `skipping dead letters; to replay one, leave out its ${REASON_HEADER} header`);
      counts.messages.recorded += fresh.length - refused;
      counts.messages.dead_letter += refused;
      counts.messages.skipped += skipped;
      return true;
    } catch (error) {
      if (!this.#stop.aborted) this.#failure.abort(error);
      return false;
    }
  };

  /** Holds messages back, and keeps trying them, while their refusals look like a fault of the set-up. */
  #record(payloads: readonly Payload[]): Promise<void> {
    const { recorder, counts, maxUnroutable } = this.#options;
    const readable = payloads.filter(({ faults }) => !faults);
    let receiptsWhenHeld: number | undefined;
    const attempt = async (): Promise<void> => {
      const receipts = await recorder.record(readable, (request) => this.#retrying("server", request));
      // Receipts for other messages, while these were held, also show that the set-up works.
      if (receipts > 0 || counts.receipts > (receiptsWhenHeld ?? Infinity)) {
        this.#unroutable = 0;
        return;
      }
      const unroutable = readable.flatMap(({ faults }) => faults?.find(({ code }) => UNROUTABLE.includes(code)) ?? []);
      if (this.#unroutable + unroutable.length <= maxUnroutable) {
        this.#unroutable += unroutable.length;
        return;
      }
      receiptsWhenHeld = counts.receipts;
      throw new Error(
        `over ${counted(maxUnroutable, "message")} in a row reached no board (${unroutable[0].detail}); ` +
          "mend the set-up, or raise --max-unroutable to make them dead letters",
      );
    };
    return this.#retrying("unroutable", attempt);
  }

  async #storeDeadLetters(messages: readonly Message[], payloads: readonly Payload[]): Promise<number> {
    const letters: [Message, Fault[]][] = [];
    for (const [i, { faults }] of payloads.entries()) if (faults) letters.push([messages[i], faults]);
    await pLimit(DEAD_LETTERS_AT_ONCE).map(letters, ([message, faults]) =>
      this.#retrying("dead_letter", () => this.#storeDeadLetter(message, faults)),
    );
    return letters.length;
  }

  async #storeDeadLetter(message: Message, faults: readonly Fault[]): Promise<void> {
    const { broker } = this.#options;
    const [place, reason] = [broker.placeOf(message), printable(describeFaults(faults).slice(0, REASON_LENGTH))];
    const headers: Record<string, string> = {
      "rankledger-code": faults[0].code,
      [REASON_HEADER]: reason,
      "rankledger-source": place,
    };
    let body = message.data;
    // A message that only just fitted the broker's limit no longer does with the headers.
    while ((await broker.deadLetter(message, body, headers)) === "too large") {
      if (body.length === 0) throw new Error("the size limit for dead letters is too low");
      body = body.subarray(0, body.length >> 1);
      headers["rankledger-truncated-from"] = `${message.data.length}`;
    }
    this.#warn("refused", `${place} is a dead letter: ${reason}`);
  }

  /** A stop ends the waits between attempts, and lets an attempt that is under way finish. */
  async #retrying<T>(cause: keyof Counts["retries"], attempt: () => Promise<T>): Promise<T> {
    for (let retry = 0; ; retry++) {
      try {
        this.#stop.throwIfAborted();
        return await attempt();
      } catch (error) {
        if (error instanceof SetupError || this.#stop.aborted) throw error;
        this.#options.counts.retries[cause]++;
        this.#warn(cause, `waiting (${cause}): ${(error as Error).message}`);
        const askedMs = error instanceof RankledgerError ? error.retryAfterMs : undefined;
        await backOff(retry, askedMs, this.#stop);
      }
    }
  }

  /** Logs at most one line of each kind in a while. The metrics count them all. */
  #warn(kind: string, line: string): void {
    if (Date.now() - (this.#warnedAt.get(kind) ?? 0) < REPEAT_WARNING_MS) return;
    this.#warnedAt.set(kind, Date.now());
    this.#options.log(line);
  }
}
