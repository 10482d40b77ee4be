export type Role = "read" | "write" | "moderate" | "monitor" | "rewards" | "admin";

/** A stored key. The secret itself is shown once and kept nowhere. */
export interface ApiKey {
  readonly id: string;
  readonly name: string;
  /** SHA-256 of the secret, in hex. */
  readonly hash: string;
  readonly roles: readonly Role[];
  /** Board names, or prefixes that end in `*`. Absent means every board. */
  readonly boards?: readonly string[];
  readonly createdAt: number;
}

/** Who made a request, as the ledger records it, and the boards they may touch. */
export interface Caller {
  readonly name: string;
  readonly boards?: readonly string[];
}

export function mayTouch(caller: Pick<Caller, "boards">, board: string): boolean {
  return (
    caller.boards?.some((allowed) =>
      allowed.endsWith("*") ? board.startsWith(allowed.slice(0, -1)) : allowed === board,
    ) ?? true
  );
}

export interface Profile {
  readonly display_name?: string;
  readonly avatar_url?: string;
  readonly private: boolean;
}
