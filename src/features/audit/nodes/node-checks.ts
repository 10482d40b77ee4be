/**
 * Has each node of a cluster check its own copy of a season. A check can take many minutes, so no request waits for
 * one: the first starts it, the next ones ask how far it is, and a check that nobody asks about is given up.
 */
import { type Board, type Engine, sleep } from "../../../engine/index.ts";
import { Refusal } from "../../../rules/refusal.ts";
import type { SeasonEntry } from "../../../rules/seasons/lifecycle.ts";
import { boardOf } from "../../../rules/seasons/season-id.ts";
import { perEngine } from "../../per-engine.ts";
import { ALONE, type Placement } from "../../placement.ts";
import type { Tick } from "../mismatch.ts";
import { type CopyFindings, checkCopy, type Depth } from "./copy-check.ts";

const FIRST_POLL_MS = 5;
const LONGEST_POLL_MS = 500;
const ABANDONED_MS = 30_000;

export interface CheckRequest {
  readonly id: string;
  readonly seasonId: string;
  readonly stream: number;
  readonly depth: Depth;
  /** Those that the node must load if it has not. It also checks any others that it has. */
  readonly partitions: readonly number[];
}

interface Check {
  askedAt: number;
  outcome?: { findings: CopyFindings } | { error: unknown };
}

export class NodeChecks {
  placement: Placement = ALONE;
  readonly #engine: Engine;
  readonly #checks = new Map<string, Check>();

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** Each difference names its node. Without `withSelf`, the caller checks this node's copy. */
  async run(board: Board, entry: SeasonEntry, depth: Depth, tick: Tick, withSelf: boolean): Promise<CopyFindings> {
    const { spread, randomBytes } = this.#engine.context;
    const { peers } = this.placement;
    const numbers = Array.from({ length: entry.rules.partitions }, (_, number) => number);
    const holders = numbers.map((number) => spread.holders?.of(board.id, number) ?? []);
    if (withSelf && holders.some(({ length }) => length === 0))
      throw new Refusal("unavailable", `no node holds one of the partitions of ${entry.seasonId}`);
    const about = { id: randomBytes(8).toString("hex"), seasonId: entry.seasonId, stream: entry.stream, depth };
    const checkOn = async (node: string): Promise<CopyFindings> => {
      const request = { ...about, partitions: numbers.filter((number) => holders[number].includes(node)) };
      for (let wait = FIRST_POLL_MS; ; wait = Math.min(wait * 2, LONGEST_POLL_MS)) {
        const found = (await peers?.ask(node, "checkCopy", request).catch(ifReleased)) as CopyFindings | null;
        if (found) return { ...found, differences: found.differences.map((text) => `on node ${node}, ${text}`) };
        await sleep(wait);
        await tick();
      }
    };
    const nodes = [...new Set([...(peers?.ids() ?? []), ...holders.flat()])].filter(
      (node) => withSelf || node !== peers?.self,
    );
    const all = await Promise.all(nodes.map(checkOn));
    return { differences: all.flatMap((one) => one.differences), isSound: all.every((one) => one.isSound) };
  }

  /** Null while the check is under way. */
  answer(request: CheckRequest): CopyFindings | null {
    const { uptime } = this.#engine.context;
    for (const [id, { askedAt }] of this.#checks)
      if (uptime() - askedAt > ABANDONED_MS && id !== request.id) this.#checks.delete(id);
    const check = this.#checks.get(request.id) ?? this.#start(request);
    check.askedAt = uptime();
    if (!check.outcome) return null;
    this.#checks.delete(request.id);
    if ("error" in check.outcome) throw check.outcome.error;
    return check.outcome.findings;
  }

  #start(request: CheckRequest): Check {
    const { uptime } = this.#engine.context;
    const check: Check = { askedAt: uptime() };
    const tick = (): void => {
      if (uptime() - check.askedAt > ABANDONED_MS) throw new Refusal("unavailable", "nobody waited for the check");
    };
    this.#checks.set(request.id, check);
    this.#check(request, tick).then(
      (findings) => Object.assign(check, { outcome: { findings } }),
      (error) => Object.assign(check, { outcome: { error } }),
    );
    return check;
  }

  async #check({ seasonId, stream, depth, partitions }: CheckRequest, tick: Tick): Promise<CopyFindings> {
    const { boards, context } = this.#engine;
    const loaded = context.loadedSeasons.peekPart(stream);
    if (!loaded && partitions.length === 0) return NOTHING_WRONG;
    const board = await boards.get(boardOf(seasonId));
    const entry = board.seasonOfStream(stream);
    if (!entry) throw new Refusal("season_not_found", `${seasonId} was deleted`);
    const season = loaded && partitions.length === 0 ? loaded : await board.loadPart(entry, partitions);
    return checkCopy(this.#engine, board, season, depth, tick);
  }
}

const NOTHING_WRONG: CopyFindings = { differences: [], isSound: true };

/** A node of 0.1.0 has no such operation, and goes unchecked until it is upgraded. */
function ifReleased(error: unknown): CopyFindings {
  if (error instanceof Refusal && error.code === "not_found") return NOTHING_WRONG;
  throw error;
}

export const nodeChecksOf: (engine: Engine) => NodeChecks = perEngine((engine) => new NodeChecks(engine));
