import { setTimeout as sleep } from "node:timers/promises";
import { createRemoteJWKSet, errors, type JWTVerifyGetKey } from "jose";
import { Refusal } from "../../rules/refusal.ts";

/** Tokens with made-up key ids can cause no more than one fetch in this time. */
const REFETCH_PAUSE_MS = 1000;
const REPORT_PAUSE_MS = 10_000;
const TOKEN_FAULTS = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];

/** The signing keys of a workload issuer, from its JWKS URL. */
export class IssuerKeys {
  readonly #url: URL;
  readonly #keys: ReturnType<typeof createRemoteJWKSet>;
  readonly #report: (error: Error) => void;
  #reportedAt = Number.NEGATIVE_INFINITY;
  #pause: Promise<void> = Promise.resolve();
  #nextFetch: Promise<void> | undefined;

  constructor(url: string, report: (error: Error) => void) {
    this.#url = new URL(url);
    // jose would refuse an unknown key during its cooldown, so `#refetch` paces those fetches instead.
    this.#keys = createRemoteJWKSet(this.#url, { cooldownDuration: Number.POSITIVE_INFINITY });
    this.#report = report;
  }

  /** Finds a token's signing key. It is unknown only if a fetch that began after the token arrived does not have it. */
  readonly find: JWTVerifyGetKey = async (header, token) => {
    try {
      return await this.#keys(header, token).catch(async (error) => {
        if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
        await this.#refetch();
        return this.#keys(header, token);
      });
    } catch (error) {
      if (TOKEN_FAULTS.some((fault) => error instanceof fault)) throw error;
      this.#reportFailure(error as Error);
      // An issuer that cannot be reached says nothing about the token, so the writer should retry and not give up.
      throw new Refusal("unavailable", "the keys of the token's issuer could not be fetched");
    }
  };

  /** Fetches the keys again after the pause. All callers during one pause share one fetch. */
  #refetch(): Promise<void> {
    this.#nextFetch ??= this.#pause.then(() => {
      this.#nextFetch = undefined;
      const fetched = this.#keys.reload();
      this.#pause = fetched.catch(() => {}).then(() => sleep(REFETCH_PAUSE_MS));
      return fetched;
    });
    return this.#nextFetch;
  }

  #reportFailure({ message, cause }: Error): void {
    if (performance.now() - this.#reportedAt < REPORT_PAUSE_MS) return;
    this.#reportedAt = performance.now();
    // The message leaves out the URL's query, which may hold a secret.
    const source = this.#url.origin + this.#url.pathname;
    const reason = cause instanceof Error ? `${message}: ${cause.message}` : message;
    this.#report(new Error(`the keys for workload tokens could not be fetched from ${source}: ${reason}`));
  }
}
