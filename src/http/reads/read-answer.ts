import { hash } from "node:crypto";
import { type Reading, STALE_SECONDS } from "../../engine/gateway.ts";
import { json, literal } from "../../index/json/json-writer.ts";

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
  /** Without its view, which is good only during the read. */
  readonly #reading: Omit<Reading, "view">;
  readonly #total: number;
  readonly #fieldsAt: number;
  #digest: string | undefined;

  /** `writeFields` writes to the thread's `json`, without braces. */
  constructor(reading: Reading, writeFields: () => void) {
    const { seasonId, status, version, asOf } = reading;
    this.#reading = reading;
    this.#total = reading.view.total;
    json.clear().put(SEASON_ID).string(seasonId).put(STATUS).string(status);
    json.put(VERSION).integer(version).put(AS_OF).time(asOf);
    json.put(FRESHNESS).raw(`${shownFreshness(reading)}`);
    json.put(this.#stale ? STALE_TOTAL : FRESH_TOTAL).integer(this.#total);
    this.#fieldsAt = json.put(COMMA).length;
    writeFields();
    this.bytes = json.put(CLOSE).toBytes();
  }

  /** The answer to the same read made again, unless that saw another version. */
  under(reading: Reading): ReadAnswer | undefined {
    const own = this.#reading;
    if (reading.stream !== own.stream || reading.version !== own.version || reading.tag !== own.tag) return undefined;
    if (reading.status === own.status && shownFreshness(reading) === shownFreshness(own)) return this;
    return new ReadAnswer(reading, () => json.encoded(this.#fields));
  }

  /** Names what the answer shows, whatever its version and whichever node gives it. */
  get digest(): string {
    if (this.#digest === undefined) {
      const { seasonId, status } = this.#reading;
      json.clear().raw(`${seasonId} ${status} ${this.#stale} ${this.#total} `).encoded(this.#fields);
      this.#digest = hash("sha256", json.toBytes(), "base64url").slice(0, 22);
    }
    return this.#digest;
  }

  get #stale(): boolean {
    return this.#reading.freshnessSeconds > STALE_SECONDS;
  }

  get #fields(): Buffer {
    return this.bytes.subarray(this.#fieldsAt, -CLOSE.length);
  }
}

function shownFreshness({ freshnessSeconds }: Pick<Reading, "freshnessSeconds">): number {
  return Math.ceil(freshnessSeconds * 100) / 100;
}
