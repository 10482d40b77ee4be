import { Refusal } from "../../rules/refusal.ts";
import { timeText } from "../../rules/time.ts";
import type { Handlers } from "../handler.ts";
import { jsonReply } from "../replies.ts";
import type { Reply } from "../transport/exchange.ts";
import { boardDenial, type Principal } from "./principal.ts";
import type { Tokens } from "./tokens.ts";

interface TokenRequest {
  readonly ttl_seconds: number;
  readonly boards?: string[];
  readonly match_id?: string;
  readonly player_ids?: string[];
}

/** The handlers that describe the calling key and mint tokens. */
export function identityHandlers(tokens: Tokens): Handlers {
  return {
    whoami({ principal }) {
      const { name, roles, boards } = keyOf(principal);
      return jsonReply(JSON.stringify({ name, roles, boards }));
    },
    mintPlayerToken: ({ principal, input }) => mint(tokens, principal, "player", input.params.player, input.body),
    // The ledger credits the key, so that voiding by writer also catches whatever its tokens wrote.
    mintMatchToken: ({ principal, input }) => mint(tokens, principal, "match", principal.name, input.body),
  };
}

async function mint(
  tokens: Tokens,
  principal: Principal,
  audience: "player" | "match",
  subject: string,
  { ttl_seconds, boards = principal.boards?.slice(), ...binding }: TokenRequest,
): Promise<Reply> {
  for (const board of boards ?? []) {
    const denial = boardDenial(principal, board);
    if (denial) throw new Refusal("forbidden", denial);
  }
  const exp = Math.ceil(Date.now() / 1000) + ttl_seconds;
  const token = await tokens.mint(audience, keyOf(principal).hash, { ...binding, boards, sub: subject, exp });
  return jsonReply(JSON.stringify({ token, expires_at: timeText(exp * 1000) }));
}

function keyOf(principal: Principal): Extract<Principal, { kind: "key" }> {
  if (principal.kind !== "key") throw new Error("an operation for keys was reached without one");
  return principal;
}
