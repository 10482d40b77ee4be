import assert from "node:assert/strict";
import { countPlaces, type Place } from "./brute-force.ts";
import { idText } from "./ids.ts";
import type { Span, Standings } from "./standings.ts";

export type Question =
  | { readonly kind: "ranks"; readonly players: readonly number[] }
  | { readonly kind: "friends"; readonly players: readonly number[] }
  | { readonly kind: "neighbors"; readonly player: number; readonly radius: number }
  | { readonly kind: "page"; readonly offset: number; readonly limit: number };

export interface Shown {
  readonly player_id: string | null;
  readonly score: unknown;
  readonly rank: number;
  readonly global_rank?: number;
}

export interface Answer {
  readonly total_players: number;
  readonly entries: readonly (Shown | null)[];
}

type PlaceOf = (player: number) => Place;

/** Keeps sampled answers until the clock has stopped, then checks them by brute force. */
export class Audit {
  readonly #standings: Standings;
  readonly #span: Span;
  readonly #samples: { question: Question; answer: Answer }[] = [];

  /** The board holds the players of `span`. They must not move between the first sample and `verify`. */
  constructor(standings: Standings, span: Span = { from: 0, to: standings.players }) {
    this.#standings = standings;
    this.#span = span;
  }

  add(question: Question, answer: Answer): this {
    this.#samples.push({ question, answer });
    return this;
  }

  verify(): void {
    assert(this.#samples.length > 0, "no answer was sampled");
    const named = this.#samples.flatMap(({ question, answer }) => [
      ...askedAbout(question),
      ...this.#playersIn(answer),
    ]);
    const places = countPlaces(this.#standings, this.#span, named);
    const placeOf = (player: number): Place => places.get(player) as Place;
    for (const { question, answer } of this.#samples) {
      assert.equal(
        answer.total_players,
        this.#total,
        `wrong answer: ${answer.total_players} of ${this.#total} players`,
      );
      const shown = answer.entries.map((entry) => entry && essentials(entry));
      const expected = this.#expected(question, answer, placeOf);
      for (let i = 0; i < Math.max(shown.length, expected.length); i++) {
        const [got, wanted] = [JSON.stringify(shown[i]), JSON.stringify(expected[i])];
        assert.equal(got, wanted, `wrong answer: entry ${i} of ${question.kind} is ${got}, and should be ${wanted}`);
      }
    }
  }

  get #total(): number {
    return this.#span.to - this.#span.from;
  }

  #expected(question: Question, answer: Answer, placeOf: PlaceOf): (Shown | string)[] {
    if (question.kind === "ranks") return question.players.map((player) => this.#entry(player, placeOf(player).rank));
    if (question.kind === "friends") return this.#friends(question.players, placeOf);
    if (question.kind === "page") return this.#run(question.offset, question.offset + question.limit, answer, placeOf);
    const { position } = placeOf(question.player);
    return this.#run(Math.max(0, position - question.radius), position + question.radius + 1, answer, placeOf);
  }

  /** Whoever belongs at one of these positions must be among those shown, since only they have been counted. */
  #run(from: number, to: number, answer: Answer, placeOf: PlaceOf): (Shown | string)[] {
    const byPosition = new Map(this.#playersIn(answer).map((player) => [placeOf(player).position, player]));
    return Array.from({ length: Math.min(to, this.#total) - from }, (_, i) => {
      const player = byPosition.get(from + i);
      return player === undefined ? "a player who was left out" : this.#entry(player, placeOf(player).rank);
    });
  }

  #friends(players: readonly number[], placeOf: PlaceOf): Shown[] {
    const ordered = [...new Set(players)].sort((a, b) => placeOf(a).position - placeOf(b).position);
    const ranks = ordered.map((player) => placeOf(player).rank);
    return ordered.map((player, i) => ({ ...this.#entry(player, ranks.indexOf(ranks[i]) + 1), global_rank: ranks[i] }));
  }

  #entry(player: number, rank: number): Shown {
    const { workload, scores } = this.#standings;
    return { player_id: idText(workload.playerIds, player), score: scores[player], rank };
  }

  #playersIn({ entries }: Answer): number[] {
    const players = entries.map((entry) => this.#standings.workload.playerIds.numberOf(entry?.player_id ?? ""));
    return players.filter((player) => player >= this.#span.from && player < this.#span.to);
  }
}

function askedAbout(question: Question): readonly number[] {
  if (question.kind === "page") return [];
  return question.kind === "neighbors" ? [question.player] : question.players;
}

function essentials({ player_id, score, rank, global_rank }: Shown): Shown {
  return { player_id, score, rank, global_rank };
}
