// What the clients did and saw, for the checker. Commands and entries are in their wire form, and times are the scheduler's.
export type Board = { name: string; settings: any; cutoffMovedAt?: number };

export type Answer = {
  board: string;
  /** The board's name or a season's id. */
  target: string;
  command: any;
  result: any;
  sentAt: number;
  at: number;
};

export type Claim = { season: string; player: string; claim_id: string; answer: any; sentAt: number };

export type Groups = { values: unknown[]; teams: unknown[] | undefined };

/** Part or all of one version's ranking. */
export type Sighting = {
  how: string;
  seasonId: string;
  version: number;
  segment?: { name: string; value: string };
  total: number;
  /** Entries in order, each run from its position. */
  runs: { offset: number; limit: number; entries: any[] }[];
  /** By player id; undefined for the unranked. */
  lookups: [string, any][];
  groups?: Groups;
  at: number;
};

export class History {
  readonly boards: Board[] = [];
  /** Every command that was ever sent, by `commandKey`. An event id may have been sent with several scores. */
  readonly sent = new Map<string, any[]>();
  /** The command keys of each atomic batch. */
  readonly batches: string[][] = [];
  readonly answers: Answer[] = [];
  readonly claims: Claim[] = [];
  readonly sightings: Sighting[] = [];
  /** Seasons as `getSeason` described them. */
  readonly descriptions: any[] = [];
  /** When each player's erasure was first asked for. */
  readonly erasures = new Map<string, number>();
}

export function commandKey(board: string, { adjustment_id, player_id, event_id }: any) {
  return adjustment_id ? `${board} ${adjustment_id}` : `${board} ${player_id} ${event_id}`;
}

export function insist(holds: unknown, what: string, ...evidence: unknown[]) {
  if (!holds) throw new Error([what, ...evidence.map((item) => JSON.stringify(item))].join("\n  "));
}
