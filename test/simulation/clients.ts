// Match servers and moderators, who send commands to any node and try again until they are answered.
import { Refusal } from "../../src/rules/refusal.ts";
import { scoreValue } from "../../src/rules/scores/score.ts";
import { Workload } from "../support/workload.ts";
import { someAge } from "./check-window.ts";
import { type Board, commandKey, type History } from "./history.ts";
import type { Life } from "./life.ts";
import type { World } from "./world.ts";

/** The players who may be erased. */
export const LEAVERS = ["p2", "p3"];

/** Gives undefined if the request is refused with one of the `accepted` codes. */
export async function persist<T>(world: World, request: (life: Life) => Promise<T>, ...accepted: string[]) {
  for (let pauseMs = 40; ; pauseMs = Math.min(2 * pauseMs, 600)) {
    const life = world.someLife();
    try {
      const answer = await life.ask(() => request(life));
      if (!world.strikes("client misses its answer", 3)) return answer;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (life.ready) world.note(`${life.machine.name} refuses: ${error.message}`);
      if (accepted.includes(error.code)) return undefined;
      if (error.code !== "unavailable") throw error;
    }
    await world.scheduler.sleep(pauseMs / 2 + world.next(pauseMs));
  }
}

export class Clients {
  readonly board: Board;
  readonly players: number;
  /** The ids of the board's seasons that answers have named. */
  readonly seasons: string[] = [];
  readonly #world: World;
  readonly #history: History;
  readonly #workload: Workload;
  /** A repeat names what the first did. The board's name may have moved on since. */
  readonly #targets = new Map<object, string>();

  constructor(world: World, history: History, board: Board, players: number) {
    this.board = board;
    this.players = players;
    this.#world = world;
    this.#history = history;
    this.#workload = new Workload(world.next, board.settings, players);
  }

  async createBoard() {
    const { name, settings } = this.board;
    const board = await persist(this.#world, (life) => life.call("putBoard", { board: name }, settings));
    this.learn(board.current_season);
  }

  learn(seasonId: string | null) {
    if (seasonId && !this.seasons.includes(seasonId)) this.seasons.push(seasonId);
  }

  someSeason() {
    return this.#world.pick(this.seasons.at(-1)!, ...this.seasons);
  }

  play(count = 1 + this.#world.next(6), around = this.#someTime()) {
    const world = this.#world;
    const events = Array.from({ length: count }, () => this.#workload.event(around));
    return this.#submit(world.next(6) ? this.board.name : this.someSeason(), events);
  }

  /** Sends a match of new events as an atomic batch. They share a time, and so a season. */
  playAtomically() {
    const { scheduler, next } = this.#world;
    const { batches } = this.#history;
    const completed_at = new Date(scheduler.clock()).toISOString();
    const players = ["p1", "p4", "p5", "p6"].slice(next(3));
    const score = () => (this.board.settings.columns ? [next(8), 0] : next(8));
    const events = players.map((player_id) => ({
      event_id: `m${batches.length}`,
      player_id,
      score: score(),
      completed_at,
    }));
    batches.push(events.map((event) => commandKey(this.board.name, event)));
    return this.#submit(this.board.name, events, true);
  }

  /** Sends events that must leave no record: as a dry run, or in an atomic batch with one that is rejected. */
  async rehearse() {
    const world = this.#world;
    const event = eventOf(this.#workload.event(world.scheduler.clock()));
    const sound = { ...event, eventId: "never recorded" };
    const atomic = world.next(2) === 0;
    const events = atomic ? [sound, { ...event, playerId: "unsound", score: "none" }] : [sound];
    await persist(world, async (life) => {
      const options = { writer: "match", atomic, dryRun: !atomic };
      const [outcomes] = await life.submit([{ target: this.board.name, events }], options);
      if (outcomes instanceof Error) throw outcomes;
    });
  }

  /** A queue delivers some of the past again, all of it if `everything`. */
  redeliver(everything = false) {
    const events = this.#workload.sent.filter(() => everything || this.#world.next(6) === 0);
    return this.#submit(this.board.name, events.slice(0, 60));
  }

  ban() {
    const player_id = this.#world.pick("p0", "p1", "p4");
    const ban = {
      adjustment_id: `racing-${this.#targets.size}`,
      kind: "ban",
      scope: "board",
      player_id,
      reason: "test",
    };
    this.#targets.set(ban, this.board.name);
    return this.adjust(ban);
  }

  adjust(adjustment: any = this.#workload.adjustment(this.#someTime())) {
    const world = this.#world;
    if (!this.#targets.has(adjustment)) {
      this.#targets.set(adjustment, world.pick(this.board.name, this.someSeason()));
      if (adjustment.kind === "ban" || adjustment.kind === "unban")
        adjustment.scope = world.pick("season", "board", "all");
    }
    // A set could tie a player who starts afresh with their own anonymous entry, and either order would be right.
    if (adjustment.kind === "set" && LEAVERS.includes(adjustment.player_id)) return;
    const season = this.#targets.get(adjustment)!;
    return this.#send(season, [adjustment], async (life, adjustments) => {
      return (await life.call("adjust", { season }, { adjustments })).results;
    });
  }

  #someTime() {
    return this.#world.scheduler.clock() - someAge(this.#world, this.board.settings);
  }

  #submit(target: string, events: any[], atomic = false) {
    return this.#send(target, events, async (life, commands) => {
      const events = commands.map(eventOf);
      // As a write for each event, a long batch takes the way of a request to many boards.
      const isSwept = !atomic && events.length > 32 && this.#world.next(2) === 0;
      if (isSwept) this.#world.count("swept request");
      const writes = isSwept ? events.map((event) => ({ target, events: [event] })) : [{ target, events }];
      const results = await life.submit(writes, { writer: "match", atomic });
      return results.flatMap((outcomes) => {
        if (outcomes instanceof Error) throw outcomes;
        return outcomes.map(resultOf);
      });
    });
  }

  async #send(target: string, all: any[], request: (life: Life, commands: any[]) => Promise<any[]>) {
    const [world, { sent, answers, erasures }, board] = [this.#world, this.#history, this.board.name];
    const commands = all.filter((command) => sent.has(commandKey(board, command)) || !erasures.has(command.player_id));
    for (const command of commands) {
      const key = commandKey(board, command);
      sent.set(key, [...(sent.get(key) ?? []), command]);
    }
    const attempt = async (life: Life) => {
      const sentAt = world.scheduler.now;
      for (const [i, result] of (await request(life, commands)).entries()) {
        answers.push({ board, target, command: commands[i], result, sentAt, at: world.scheduler.now });
        const { status, code, season_id, leaderboard_version: version } = result;
        const answer = code ?? `${status} in ${season_id} at ${version}`;
        world.note(`${life.machine.name} answers ${commandKey(board, commands[i])}: ${answer}`);
        if (code) continue;
        this.learn(season_id);
        life.shown.set(season_id, Math.max(version, life.shown.get(season_id) ?? 0));
      }
    };
    // An impatient client sends it to a second node as well.
    const copies = commands.length === 0 ? 0 : world.pick(1, 1, 1, 1, 2);
    await Promise.all(Array.from({ length: copies }, () => persist(world, attempt)));
  }
}

function eventOf({ player_id, event_id, score, completed_at, score_version, segments, metadata }) {
  return {
    playerId: player_id,
    eventId: event_id,
    score,
    completedAt: Date.parse(completed_at),
    extras: { scoreVersion: score_version, segments, metadata: metadata && JSON.stringify(metadata) },
  };
}

function resultOf(outcome) {
  if (outcome.status === "rejected") return outcome;
  const { status, season, version, score, banned } = outcome;
  const shown = score ? scoreValue(season.columns, score) : null;
  return { status, season_id: season.seasonId, leaderboard_version: version, score: shown, banned };
}
