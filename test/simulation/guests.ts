// Guests who link their accounts while their results arrive, on boards of their own that add scores up.
// Each result is a power of two, so a total says exactly which results it holds, and how often.
import { persist } from "./clients.ts";
import { insist } from "./history.ts";
import type { Operator } from "./operator.ts";
import type { World } from "./world.ts";

const IDS = ["g0", "g1", "g2", "g3"];
const BOARDS = ["linked-1", "linked-2", "linked-3"];
/** Totals stay exact. */
const MOST_RESULTS = 50;

type Sent = { board: string; event: any; counts?: boolean; answeredAsNew?: boolean };

export class Guests {
  readonly #world: World;
  readonly #sent: Sent[] = [];
  readonly #into = new Map<string, string>();
  readonly #closed = new Set<string>();
  #merges = 0;
  #creating: Promise<unknown> | undefined;

  constructor(world: World) {
    this.#world = world;
  }

  /** A merge, with results for any of the ids from before it until after it. */
  async link() {
    const world = this.#world;
    this.#creating ??= Promise.all(
      BOARDS.map((board) => {
        const settings = { operator: "sum", partitions: world.pick(1, 3) };
        return persist(world, (life) => life.call("putBoard", { board }, settings));
      }),
    );
    await this.#creating;
    const [from, into] = [world.pick(...IDS), world.pick(...IDS)];
    const soon = (act) => world.scheduler.sleep(world.next(world.pick(30, 400))).then(act);
    const playing = Array.from({ length: 8 }, () => soon(() => this.#play(world.pick(from, from, into))));
    await Promise.all([...playing, soon(() => this.#merge(from, into)), world.next(4) || soon(() => this.#close())]);
  }

  /** Once the faults have ended: every result is in one total, and in an open season that is the newest id's. */
  async check(operator: Operator) {
    const world = this.#world;
    for (const sent of this.#sent) await this.#send(sent);
    for (const board of this.#creating ? BOARDS : []) {
      const season = `${board}.1`;
      const differs = async (life) => {
        const text = await life.download("exportSeason", { season });
        const lines = text.split("\n").flatMap((line) => (line.includes("player_id") ? JSON.parse(line) : []));
        const totals = new Map(IDS.map((id) => [id, 0]));
        const add = (id, score) => totals.set(id, totals.get(id)! + score);
        for (const { player_id, score } of lines)
          add(this.#closed.has(board) ? this.#newest(player_id) : player_id, score);
        for (const { event } of this.#sent.filter((sent) => sent.board === board && sent.counts))
          add(this.#newest(event.playerId), -event.score);
        return [...totals].filter(([, surplus]) => surplus !== 0);
      };
      // A merge whose client gave up ends in the background, and a node may be a moment behind.
      let surplus = await persist(world, differs);
      for (let tries = 0; surplus.length > 0 && tries < 20; tries++) {
        await world.scheduler.sleep(1000);
        surplus = await persist(world, differs);
      }
      insist(surplus.length === 0, `merged players have other totals in ${season} than their results give`, surplus);
      await operator.audit("verifySeason", season);
    }
  }

  #newest(id: string) {
    return this.#into.has(id) ? this.#newest(this.#into.get(id)!) : id;
  }

  /** Some clients give up, and later only ask whether the merge was filed. */
  async #merge(player: string, into: string) {
    const world = this.#world;
    const body = { into, merge_id: `m${this.#merges++}`, reason: "linked" };
    const ask = (more, ...accepted) =>
      persist(world, (life) => life.call("mergePlayer", { player }, { ...body, ...more }), ...REFUSALS, ...accepted);
    let answer = world.next(2) ? await ask({}, "unavailable") : undefined;
    answer ??= await ask({ dry_run: true });
    if (answer?.status === "dry_run") answer = await ask({});
    if (!answer) return;
    insist(!this.#into.has(player), `${player} was merged twice`);
    this.#into.set(player, answer.into);
    world.count("merge");
  }

  async #close() {
    const board = this.#world.pick(...BOARDS);
    this.#closed.add(board);
    const body = { grace_seconds: 0 };
    await persist(this.#world, (life) => life.call("closeSeason", { season: `${board}.1` }, body), "conflict");
  }

  #play(playerId: string) {
    const world = this.#world;
    if (this.#sent.length === MOST_RESULTS) return;
    const board = world.pick(...BOARDS);
    // Ids share event ids, as if they had played the same matches.
    const eventId = `e${this.#sent.filter((sent) => sent.event.playerId === playerId).length}`;
    const event = { playerId, eventId, score: 2 ** this.#sent.length, completedAt: world.scheduler.clock() - 60_000 };
    const sent = { board, event };
    this.#sent.push(sent);
    return Promise.all(Array.from({ length: world.pick(1, 1, 2) }, () => this.#send(sent)));
  }

  #send(sent: Sent) {
    return persist(this.#world, async (life) => {
      const writes = [{ target: `${sent.board}.1`, events: [sent.event] }];
      const [outcomes] = await life.submit(writes, { writer: "match" });
      if (outcomes instanceof Error) throw outcomes;
      const [outcome] = outcomes;
      // A result that was completed after the cutoff belongs to no season here.
      const isTooNew = outcome.status === "rejected" && outcome.code === "wrong_season";
      if (isTooNew && this.#closed.has(sent.board) && !sent.counts) return;
      insist(outcome.status !== "rejected", "a merged player's result was rejected", sent, outcome);
      insist(outcome.status === "duplicate" || !sent.answeredAsNew, "a result was answered as new twice", sent);
      sent.answeredAsNew ||= outcome.status !== "duplicate";
      // A repeat has the first answer's total, which holds the result unless it was late.
      const [total] = ("score" in outcome && outcome.score) || [0];
      sent.counts = Math.floor(total / sent.event.score) % 2 === 1;
      insist(sent.counts || this.#closed.has(sent.board), "a result did not count in an open season", sent, outcome);
    });
  }
}

const REFUSALS = ["invalid_request", "conflict", "player_merged"];
