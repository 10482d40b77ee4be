import type { Access } from "../../contract/operation.ts";
import { type Caller, mayTouch, type Role } from "../../rules/access.ts";
import { Refusal } from "../../rules/refusal.ts";

export type PlayerSet = Pick<ReadonlySet<string>, "has">;

/** Who is asking. */
export type Principal = Caller &
  (
    | { readonly kind: "anonymous" }
    | { readonly kind: "key"; readonly hash: string; readonly roles: readonly Role[] }
    | { readonly kind: "player"; readonly playerId: string }
    | { readonly kind: "match"; readonly matchId?: string; readonly playerIds?: PlayerSet }
  );

export const ANONYMOUS: Principal = { kind: "anonymous", name: "anonymous" };

/**
 * Why a request is allowed: by the operation's role, as one player, or as the public. In the last case the board must
 * still turn out to be public.
 */
export type Grant =
  { readonly kind: "full" } | { readonly kind: "player"; readonly playerId: string } | { readonly kind: "public" };

const FULL: Grant = { kind: "full" };
const PUBLIC: Grant = { kind: "public" };

/** Decides whether a caller may run an operation. `board` and `player` are those that the request names, if any. */
export function authorize(principal: Principal, access: Access, board?: string, player?: string): Grant {
  const denial = denialOf(principal, access, player) ?? boardDenial(principal, board);
  if (denial === undefined) return principal.kind === "player" ? principal : FULL;
  if (access.public) return PUBLIC;
  throw new Refusal(principal.kind === "anonymous" ? "unauthorized" : "forbidden", denial);
}

function denialOf(principal: Principal, access: Access, player: string | undefined): string | undefined {
  switch (principal.kind) {
    case "anonymous":
      return "this needs a key, sent as Authorization: Bearer";
    case "key":
      if (!principal.roles.some((role) => role === "admin" || access.roles.includes(role))) {
        return `this needs a key with the role ${access.roles.join(" or ")}`;
      }
      return access.allBoards && principal.boards ? "this needs a key that is not limited to boards" : undefined;
    case "player":
      if (!access.playerToken) return "a player token cannot do this";
      return access.playerToken === "own" && player !== principal.playerId
        ? "the token is another player's"
        : undefined;
    case "match":
      return access.matchToken ? undefined : "a match or workload token can only write scores";
  }
}

export function boardDenial(principal: Principal, board: string | undefined): string | undefined {
  return board === undefined || mayTouch(principal, board) ? undefined : `this credential does not cover ${board}`;
}

/** Turns the engine's 401 for a board that is not public into 403, if the caller did send a credential. */
export function asToldTo(principal: Principal, error: unknown): unknown {
  if (principal.kind === "anonymous" || !(error instanceof Refusal) || error.code !== "unauthorized") return error;
  return new Refusal("forbidden", "this credential may not read this board, and the board is not public");
}
