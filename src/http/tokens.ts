/** The JWTs that this service mints for players and matches, and those that it accepts from a workload issuer. */
import { createRemoteJWKSet, decodeJwt, errors, type JWTVerifyGetKey, jwtVerify, SignJWT } from "jose";
import { z } from "zod";
import { boardPattern, id, playerId } from "../contract/common.ts";
import { explain } from "../contract/parse.ts";
import type { Gateway } from "../engine/gateway.ts";
import { Refusal } from "../rules/refusal.ts";
import type { Principal } from "./principal.ts";
import { deriveKey, seal, unseal } from "./seal.ts";

export interface WorkloadIssuer {
  readonly jwksUrl: string;
  readonly issuer: string;
  readonly audience: string;
}

export interface VerifiedToken {
  readonly principal: Principal;
  readonly expiresAt: number;
  /** The hash of the key that minted it. The token ends with that key. */
  readonly minter?: string;
}

const OWN_ISSUER = "rankledger";

const claimsSchema = z.object({
  sub: id,
  exp: z.number(),
  boards: z.array(boardPattern).optional(),
  match_id: id.optional(),
  player_ids: z.array(playerId).optional(),
});
type Claims = z.output<typeof claimsSchema>;

export class Tokens {
  readonly #gateway: Gateway;
  readonly #workload: (WorkloadIssuer & { readonly keys: JWTVerifyGetKey }) | undefined;

  constructor(gateway: Gateway, workload: WorkloadIssuer | undefined) {
    this.#gateway = gateway;
    this.#workload = workload && { ...workload, keys: createRemoteJWKSet(new URL(workload.jwksUrl)) };
  }

  mint(audience: "player" | "match", minter: string, claims: Claims): Promise<string> {
    const secret = this.#gateway.secret();
    return new SignJWT({ ...claims, iss: OWN_ISSUER, aud: audience, minter: seal(secret, "minter", minter) })
      .setProtectedHeader({ alg: "HS256", typ: "JWT" })
      .sign(deriveKey(secret, "token"));
  }

  async verify(token: string): Promise<VerifiedToken> {
    try {
      return await (decodeJwt(token).iss === OWN_ISSUER ? this.#verifyOwn(token) : this.#verifyWorkload(token));
    } catch (error) {
      if (!(error instanceof errors.JOSEError)) throw error;
      const cause = error instanceof errors.JWTExpired ? "has expired" : `is not valid: ${error.message}`;
      throw new Refusal("unauthorized", `the token ${cause}`);
    }
  }

  async #verifyOwn(token: string): Promise<VerifiedToken> {
    const secret = this.#gateway.secret();
    const { payload } = await jwtVerify(token, deriveKey(secret, "token"), { algorithms: ["HS256"] });
    const claims = parseClaims(payload);
    const principal: Principal =
      payload.aud === "player"
        ? { kind: "player", name: "player", boards: claims.boards, playerId: claims.sub }
        : matchWriter(claims.sub, claims);
    return { principal, expiresAt: claims.exp * 1000, minter: unseal(secret, "minter", `${payload.minter}`) ?? "" };
  }

  async #verifyWorkload(token: string): Promise<VerifiedToken> {
    if (!this.#workload) throw new Refusal("unauthorized", "the token is from an issuer that is not configured");
    const { keys, issuer, audience } = this.#workload;
    const claims = parseClaims((await jwtVerify(token, orUnavailable(keys), { issuer, audience })).payload);
    return { principal: matchWriter(`workload:${claims.sub}`, claims), expiresAt: claims.exp * 1000 };
  }
}

/** An issuer that cannot be reached says nothing about the token, so the writer should retry and not give up. */
function orUnavailable(keys: JWTVerifyGetKey): JWTVerifyGetKey {
  const tokenFaults = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];
  return async (header, token) => {
    try {
      return await keys(header, token);
    } catch (error) {
      if (tokenFaults.some((fault) => error instanceof fault)) throw error;
      throw new Refusal("unavailable", "the keys of the token's issuer could not be fetched");
    }
  };
}

function parseClaims(payload: unknown): Claims {
  const parsed = claimsSchema.safeParse(payload);
  if (parsed.success) return parsed.data;
  throw new Refusal("unauthorized", `the token is not valid: ${explain(parsed.error, payload)}`);
}

function matchWriter(name: string, { boards, match_id, player_ids }: Claims): Principal {
  return { kind: "match", name, boards, matchId: match_id, playerIds: player_ids && new Set(player_ids) };
}
