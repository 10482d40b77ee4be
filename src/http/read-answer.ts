import { hash } from "node:crypto";
import { type Reading, STALE_SECONDS } from "../engine/gateway.ts";
import { json, literal } from "../ranking/json-writer.ts";

const SEASON_ID = literal('{"season_id":');
const STATUS = literal(',"status":');
const VERSION = literal(',"leaderboard_version":');
const AS_OF = literal(',"as_of":"');
const FRESHNESS = literal('","freshness_seconds":');
const FRESH_TOTAL = literal(',"stale":false,"total_players":');
const STALE_TOTAL = literal(',"stale":true,"total_players":');
const [COMMA, CLOSE] = [",", "}"].map(literal);

/** The JSON of one read: a heading that says which version it saw, then the read's own fields. */
export class ReadAnswer {
  readonly bytes: Buffer<ArrayBuffer>;
  readonly #seasonId: string;
  readonly #status: Reading["status"];
  readonly #freshnessSeconds: number;
  readonly #total: number;
  readonly #fieldsAt: number;
  #digest: string | undefined;

  /** `writeFields` writes to the thread's `json`, without braces. */
  constructor(reading: Reading, writeFields: () => void) {
    this.#seasonId = reading.seasonId;
    this.#status = reading.status;
    this.#freshnessSeconds = shownFreshness(reading);
    this.#total = reading.view.total;
    json.clear().put(SEASON_ID).string(this.#seasonId).put(STATUS).string(this.#status);
    json.put(VERSION).integer(reading.version).put(AS_OF).time(reading.asOf);
    json.put(FRESHNESS).raw(`${this.#freshnessSeconds}`);
    json.put(this.#stale ? STALE_TOTAL : FRESH_TOTAL).integer(this.#total);
    this.#fieldsAt = json.put(COMMA).length;
    writeFields();
    this.bytes = json.put(CLOSE).toBytes();
  }

  /** The same fields, for a later reading of the same version and segment. */
  under(reading: Reading): ReadAnswer {
    if (reading.status === this.#status && shownFreshness(reading) === this.#freshnessSeconds) return this;
    return new ReadAnswer(reading, () => json.encoded(this.#fields));
  }

  /** Names what the answer shows, whatever its version and whichever node gives it. */
  get digest(): string {
    if (this.#digest === undefined) {
      json.clear().raw(`${this.#seasonId} ${this.#status} ${this.#stale} ${this.#total} `).encoded(this.#fields);
      this.#digest = hash("sha256", json.toBytes(), "base64url").slice(0, 22);
    }
    return this.#digest;
  }

  get #stale(): boolean {
    return this.#freshnessSeconds > STALE_SECONDS;
  }

  get #fields(): Buffer {
    return this.bytes.subarray(this.#fieldsAt, -CLOSE.length);
  }
}

function shownFreshness({ freshnessSeconds }: Reading): number {
  return Math.ceil(freshnessSeconds * 100) / 100;
}
