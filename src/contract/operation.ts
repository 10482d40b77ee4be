import type { z } from "zod";
import type { ErrorCode } from "./errors.ts";

export const ROLES = ["read", "write", "moderate", "monitor", "rewards", "admin"] as const;
export type Role = (typeof ROLES)[number];

export interface Access {
  /** A key needs one of these. `admin` may do everything, listed or not. */
  readonly roles: readonly Role[];
  /** Open to anyone when the board is public. */
  readonly public?: true;
  /** Open to player tokens: about any player, or only when the `player` parameter is the token's own. */
  readonly playerToken?: "any" | "own";
  /** Open to match tokens and workload tokens. */
  readonly matchToken?: true;
  /** Reaches past any one board, so a key that is limited to boards may not use it. */
  readonly allBoards?: true;
}

/** A body that is one item, or `{ [field]: items }`. Items are checked one by one, so a bad one fails alone. */
export interface BatchRule {
  readonly field: string;
  readonly item: z.ZodType;
  readonly limit: number;
  readonly code: ErrorCode;
}

export interface Operation {
  readonly summary: string;
  readonly access: Access;
  readonly params?: z.ZodType;
  readonly query?: z.ZodType;
  readonly body?: z.ZodType;
  readonly batch?: BatchRule;
  /** The whole answer for `json`, one line for `lines` (JSON Lines), and one event's data for `sse`. */
  readonly response: z.ZodType;
  readonly answer: "json" | "lines" | "sse";
  readonly status: 200 | 201 | 202;
}

export type Operations = Readonly<Record<string, Operation>>;

export const JSON_OK = { answer: "json", status: 200 } as const;
export const CREATED = { answer: "json", status: 201 } as const;
export const STARTED = { answer: "json", status: 202 } as const;
export const LINES = { answer: "lines", status: 200 } as const;
export const LIVE = { answer: "sse", status: 200 } as const;

export const PUBLIC_READ: Access = { roles: ["read"], public: true, playerToken: "any" };
export const READ: Access = { roles: ["read"] };
export const WRITE: Access = { roles: ["write"] };
export const MODERATE: Access = { roles: ["moderate"] };
export const MONITOR: Access = { roles: ["monitor"], allBoards: true };
export const REWARDS: Access = { roles: ["rewards"] };
export const ADMIN: Access = { roles: ["admin"] };
export const OWNER: Access = { roles: ["admin"], allBoards: true };
