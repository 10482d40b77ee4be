/** The JWTs that this service mints for players and matches, and those that it accepts from a workload issuer. */
import { decodeJwt, errors, jwtVerify, SignJWT } from "jose";
import { z } from "zod";
import { boardPattern, id, playerId } from "../../contract/common.ts";
import { explain } from "../../contract/parse.ts";
import type { Gateway } from "../../engine/gateway.ts";
import { Refusal } from "../../rules/refusal.ts";
import { deriveKey, seal, unseal } from "../seal.ts";
import { IssuerKeys } from "./issuer-keys.ts";
import { packPlayers, unpackPlayers } from "./player-digests.ts";
import type { PlayerSet, Principal } from "./principal.ts";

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
/** How far an issuer's clock may be ahead. It stretches only `nbf`: a token still ends at its `exp`. */
const CLOCK_TOLERANCE_SECONDS = 60;
/** A longer list of players is packed, so that every token fits the 8 KB that nginx and Apache allow a header. */
const LISTED_PLAYERS_BYTES = 1800;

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
  readonly #workload: (WorkloadIssuer & { readonly keys: IssuerKeys }) | undefined;

  constructor(gateway: Gateway, workload: WorkloadIssuer | undefined, report: (error: Error) => void) {
    this.#gateway = gateway;
    this.#workload = workload && { ...workload, keys: new IssuerKeys(workload.jwksUrl, report) };
  }

  mint(audience: "player" | "match", minter: string, claims: Claims): Promise<string> {
    const secret = this.#gateway.secret();
    const { player_ids: players = [] } = claims;
    const isLong = Buffer.byteLength(JSON.stringify(players)) > LISTED_PLAYERS_BYTES;
    // A node that does not know `player_digests` sees the empty list and refuses every player. No list would allow all.
    const packed = isLong ? { player_ids: [], player_digests: packPlayers(secret, players) } : {};
    return new SignJWT({ ...claims, ...packed, iss: OWN_ISSUER, aud: audience, minter: seal(secret, "minter", minter) })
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
    const packed = payload.player_digests as string | undefined;
    const principal: Principal =
      payload.aud === "player"
        ? { kind: "player", name: "player", boards: claims.boards, playerId: claims.sub }
        : matchWriter(claims.sub, claims, packed === undefined ? undefined : unpackPlayers(secret, packed));
    return { principal, expiresAt: claims.exp * 1000, minter: unseal(secret, "minter", `${payload.minter}`) ?? "" };
  }

  async #verifyWorkload(token: string): Promise<VerifiedToken> {
    if (!this.#workload) throw new Refusal("unauthorized", "the token is from an issuer that is not configured");
    const { keys, issuer, audience } = this.#workload;
    const { payload } = await jwtVerify(token, keys.find, {
      issuer,
      audience,
      clockTolerance: CLOCK_TOLERANCE_SECONDS,
    });
    const claims = parseClaims(payload);
    if (claims.exp * 1000 <= Date.now()) throw new Refusal("unauthorized", "the token has expired");
    return { principal: matchWriter(`workload:${claims.sub}`, claims), expiresAt: claims.exp * 1000 };
  }
}

function parseClaims(payload: unknown): Claims {
  const parsed = claimsSchema.safeParse(payload);
  if (parsed.success) return parsed.data;
  throw new Refusal("unauthorized", `the token is not valid: ${explain(parsed.error, payload)}`);
}

function matchWriter(name: string, { boards, match_id, player_ids }: Claims, packed?: PlayerSet): Principal {
  return { kind: "match", name, boards, matchId: match_id, playerIds: packed ?? (player_ids && new Set(player_ids)) };
}
