import { hash } from "node:crypto";
import type { Gateway } from "../../engine/gateway.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { HttpRequest } from "../transport/exchange.ts";
import { ANONYMOUS, type Principal } from "./principal.ts";
import { RateLimit } from "./rate-limit.ts";
import type { Tokens, VerifiedToken } from "./tokens.ts";

/** Limits in requests per second, on one thread. */
export interface RateLimits {
  /** For each key, and each writer that uses tokens. */
  readonly key: number;
  /** For each player who uses tokens. */
  readonly player: number;
  /** For each address, on requests with no credential or a new one. An untrusted proxy counts as one address. */
  readonly address: number;
}

export const DEFAULT_RATE_LIMITS: RateLimits = { key: 200_000, player: 2000, address: 50_000 };
/** The size of the credential cache, in characters of header: a match token may be a hundred times as long as a key. */
const REMEMBERED_CHARACTERS = 16_000_000;

/**
 * Finds who sent a request. A header is hashed or verified once and remembered, but its key is looked up every
 * time, so that revocation acts at once.
 */
export class Authenticator {
  readonly #gateway: Gateway;
  readonly #tokens: Tokens;
  readonly #limits: Record<keyof RateLimits, RateLimit>;
  readonly #remembered = new Map<string, string | VerifiedToken>();
  #rememberedCharacters = 0;

  constructor(gateway: Gateway, tokens: Tokens, limits: Partial<RateLimits> = {}) {
    this.#gateway = gateway;
    this.#tokens = tokens;
    const limit = (kind: keyof RateLimits): RateLimit => new RateLimit(limits[kind] ?? DEFAULT_RATE_LIMITS[kind]);
    this.#limits = { key: limit("key"), player: limit("player"), address: limit("address") };
  }

  identify(request: HttpRequest): Principal | Promise<Principal> {
    const header = request.header("authorization");
    const known = header === undefined ? undefined : this.#remembered.get(header);
    if (known !== undefined) return this.#admit(known);
    this.#limits.address.count(request.address());
    return header === undefined ? ANONYMOUS : this.#meet(header);
  }

  /** Returns a check of whether a long request's credential still holds. Call it once the request is identified. */
  async validity(request: HttpRequest): Promise<() => boolean> {
    const header = request.header("authorization");
    if (header === undefined) return () => true;
    const credential = this.#remembered.get(header) ?? (await this.#verify(header));
    return () => this.#principalOf(credential) !== undefined;
  }

  async #meet(header: string): Promise<Principal> {
    const credential = await this.#verify(header);
    this.#rememberedCharacters += header.length;
    if (this.#rememberedCharacters > REMEMBERED_CHARACTERS) {
      this.#remembered.clear();
      this.#rememberedCharacters = header.length;
    }
    this.#remembered.set(header, credential);
    return this.#admit(credential);
  }

  /** Resolves with the hash of an API key, or with a verified token. */
  async #verify(header: string): Promise<string | VerifiedToken> {
    const secret = /^Bearer +(.+)$/i.exec(header)?.[1];
    if (!secret) throw new Refusal("unauthorized", "the Authorization header must be Bearer, then a key or token");
    const keyHash = hash("sha256", secret);
    if (this.#gateway.keyByHash(keyHash)) return keyHash;
    if (secret.split(".").length === 3) return this.#tokens.verify(secret);
    if (!this.#gateway.ready()) throw new Refusal("unavailable", "the service is not ready");
    throw new Refusal("unauthorized", "the key is not known");
  }

  #admit(credential: string | VerifiedToken): Principal {
    const principal = this.#principalOf(credential);
    if (!principal) {
      const cause = typeof credential === "string" ? "the key" : "the token has expired, or the key that minted it";
      throw new Refusal("unauthorized", `${cause} has been revoked`);
    }
    if (principal.kind === "player") this.#limits.player.count(principal.playerId);
    else this.#limits.key.count(principal.kind === "key" ? principal.hash : principal.name);
    return principal;
  }

  #principalOf(credential: string | VerifiedToken): Principal | undefined {
    if (typeof credential === "string") {
      const key = this.#gateway.keyByHash(credential);
      return key && { kind: "key", name: key.name, boards: key.boards, hash: credential, roles: key.roles };
    }
    const { principal, expiresAt, minter } = credential;
    return Date.now() < expiresAt && (minter === undefined || this.#gateway.keyByHash(minter)) ? principal : undefined;
  }
}
