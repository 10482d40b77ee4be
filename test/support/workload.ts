// Seeded boards and commands that crowd into few players, scores and milliseconds, so that every kind of tie happens.

export function someSettings(next) {
  const pick = (...options) => options[next(options.length)];
  const ties = pick("shared", "earliest", "dense");
  const columns = [
    { name: "points", order: pick("asc", "desc") },
    { name: "time", order: pick("asc", "desc") },
  ];
  const operator = pick("best", "latest", "sum");
  return {
    operator,
    ...(next(4) ? {} : { max_attempts: pick(1, 3) }),
    ...(operator === "sum" && next(3) === 0 && { best_of: pick(1, 3) }),
    ties,
    ...(next(3) ? { order: pick("asc", "desc") } : { columns }),
    segments: pick([], ["region"], ["region", "platform"]),
    partitions: ties === "dense" ? 1 : pick(1, 1, 3),
    ...(next(3) ? {} : { review_above: 4 }),
  };
}

export class Workload {
  sent: any[] = [];
  #next;
  #settings;
  #players;
  #adjustments: any[] = [];

  constructor(next, settings, players = 14) {
    this.#next = next;
    this.#settings = settings;
    this.#players = players;
  }

  /** A new event, or an earlier one again: as it was, or with another score. */
  event(now) {
    const next = this.#next;
    if (this.sent.length > 0 && next(5) === 0) {
      const earlier = this.sent[next(this.sent.length)];
      return next(4) ? earlier : { ...earlier, score: this.#score() };
    }
    const player = next(this.#players);
    const event: any = {
      event_id: ["e", "\u{1F600}", "\uFF5E"][next(3)] + this.sent.length,
      player_id: `p${player}`,
      score: this.#score(),
      completed_at: this.#time(now),
      ...this.#segments(),
      ...(next(3) ? {} : { metadata: { n: this.sent.length } }),
    };
    // Player 0 sends score versions, each with a score of its own.
    if (
      player === 0 &&
      this.#settings.operator !== "sum" &&
      !this.#settings.max_attempts &&
      !this.#settings.window_days
    ) {
      event.score_version = next(40);
      event.score = this.#score(-((event.score_version * 7) % 41));
    }
    this.sent.push(event);
    return event;
  }

  adjustment(now) {
    const next = this.#next;
    if (this.#adjustments.length > 0 && next(8) === 0) return this.#adjustments[next(this.#adjustments.length)];
    const player_id = `p${1 + next(this.#players - 1)}`;
    const earlier = this.sent[next(this.sent.length)] ?? { player_id, event_id: "none" };
    const ofEvent = { player_id: earlier.player_id, event_id: earlier.event_id };
    const { segments } = this.#segments();
    const choices = [
      { kind: "set", player_id, score: this.#score(), ...(next(2) ? { effective_at: this.#time(now) } : {}) },
      { kind: "void", ...ofEvent },
      { kind: "void", player_id, event_id: `e${this.sent.length + next(3)}` },
      { kind: "admit", ...ofEvent },
      { kind: "ban", player_id, scope: "season" },
      { kind: "unban", player_id },
      { kind: "revert", target_id: `a${next(this.#adjustments.length + 1) - 1}` },
      ...(segments ? [{ kind: "move", player_id, segments }] : []),
    ];
    const adjustment = {
      adjustment_id: `a${this.#adjustments.length}`,
      reason: "test",
      ...choices[next(choices.length)],
    };
    this.#adjustments.push(adjustment);
    return adjustment;
  }

  #score(first = this.#next(8) - 2) {
    return this.#settings.columns ? [first + 0, this.#next(2)] : first + 0;
  }

  #time(now) {
    return new Date(now + [0, 0, -1, -2, -1500, -9000, 2][this.#next(7)]).toISOString();
  }

  #segments(): any {
    const named = this.#settings.segments.filter(() => this.#next(2));
    const value = () => ["v0", "v1", "v2", "v0", "v1", "v2", null][this.#next(7)];
    return named.length > 0 ? { segments: Object.fromEntries(named.map((name) => [name, value()])) } : {};
  }
}
