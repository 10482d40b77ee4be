// The contract, written the slow and obvious way: keep every record, and fold a player's in order of time at each read.
// It shares no code with the product. Commands and answers are in their wire form.
import { naiveTeams, naiveValues } from "./group-model.ts";
import { byBytes, byScore, naiveRanking } from "./naive.ts";

const tuple = (score) => [score].flat();
const timeOf = (text) => Date.parse(text);

export const isErased = (playerId) => playerId.includes("\0");

export class SeasonModel {
  settings;
  columns;
  /** Events and adjustments in the order recorded. */
  records: any[] = [];

  constructor(settings) {
    this.settings = { order: "desc", operator: "best", ties: "shared", segments: [], ...settings };
    this.columns = settings.columns ?? [{ order: this.settings.order }];
  }

  /** Records an event, and gives the status and score that its answer must have. */
  submit(event, { late = false } = {}) {
    const first = this.records.find((r) => !r.kind && r.player_id === event.player_id && r.event_id === event.event_id);
    if (first && `${first.score}` !== `${event.score}`) return { status: "rejected", code: "event_conflict" };
    if (first) return { status: "duplicate", score: first.answer.score };
    const held = tuple(event.score)[0] > (this.settings.review_above ?? Infinity);
    const withheld = late ? "late" : held ? "held" : undefined;
    const before = this.standing(event.player_id);
    const time = timeOf(event.completed_at);
    const record = { ...event, time, withheld };
    const unvoided = this.records.filter((r) => r.kind !== "void" || r.event_id !== event.event_id);
    const { leftOut } = this.standing(event.player_id, [...unvoided, record]);
    const stale = time <= before.setAt || event.score_version <= before.scoreVersion || leftOut.includes(record);
    return this.#record(record, before, withheld ?? (stale ? "stale" : undefined));
  }

  /** An atomic batch: if one event is rejected, only those that were recorded before it keep their answers. */
  submitAtomically(events) {
    const before = this.records.length;
    const isNew = (event) =>
      !this.records
        .slice(0, before)
        .some((r) => !r.kind && r.player_id === event.player_id && r.event_id === event.event_id);
    const answers = events.map((event) => this.submit(event));
    if (!answers.some(({ code }) => code)) return answers;
    this.records.length = before;
    return answers.map((answer, i) =>
      !answer.code && isNew(events[i]) ? { status: "rejected", code: "conflict" } : answer,
    );
  }

  adjust(adjustment, now) {
    const byId = (id) => this.records.find((record) => record.kind && record.adjustment_id === id);
    if (byId(adjustment.adjustment_id))
      return { status: "duplicate", score: byId(adjustment.adjustment_id).answer.score };
    const player_id = adjustment.player_id ?? byId(adjustment.target_id)?.player_id;
    if (player_id === undefined) return { status: "rejected", code: "not_found" };
    const own = this.records.filter((record) => record.player_id === player_id);
    if (adjustment.kind === "admit") {
      const event = own.find((record) => !record.kind && record.event_id === adjustment.event_id);
      if (!event?.withheld) return { status: "rejected", code: event ? "invalid_adjustment" : "not_found" };
    }
    const newest = Math.max(now, ...own.map((record) => record.time));
    const dated = adjustment.kind === "set" || adjustment.kind === "move";
    const time = adjustment.effective_at ? timeOf(adjustment.effective_at) : dated ? newest : now;
    const before = this.standing(player_id);
    const stale = adjustment.kind === "set" && time < before.setAt;
    return this.#record({ ...adjustment, player_id, time }, before, stale ? "stale" : undefined);
  }

  /** The player leaves a season that is open. In a frozen one they keep their place, under an id that `isErased`. */
  erase(playerId, { frozen }) {
    const standIn = `${playerId}\0${this.records.length}`;
    this.records = this.records.flatMap((record) =>
      record.player_id !== playerId ? [record] : frozen ? [{ ...record, player_id: standIn }] : [],
    );
  }

  standing(playerId, records = this.records) {
    const own = records.filter((record) => record.player_id === playerId);
    const stands = (adjustment) => !own.some((r) => r.target_id === adjustment.adjustment_id && stands(r));
    const adjustments = own.filter((record) => record.kind && stands(record));
    const names = (kind, event) => adjustments.some((a) => a.kind === kind && a.event_id === event.event_id);
    const events = own.filter((r) => !r.kind && !names("void", r) && (!r.withheld || names("admit", r)));
    // Of the events with a score version, one that arrives after a higher one has no effect at all.
    const counted = events.filter(
      (event, i) => !events.slice(0, i).some((e) => e.score_version >= event.score_version),
    );
    const byTime = (a, b) =>
      a.time - b.time || (a.kind || b.kind ? !!a.kind - !!b.kind : byBytes(a.event_id, b.event_id));
    const { max_attempts, best_of } = this.settings;
    const attempts = counted.toSorted(byTime).slice(0, max_attempts);
    const expiredUpTo = adjustments.findLast(({ kind }) => kind === "expire")?.up_to ?? -Infinity;
    const setAt = Math.max(...adjustments.filter(({ kind }) => kind === "set").map(({ time }) => time));
    const best = attempts
      .filter(({ time }) => time > setAt && time > expiredUpTo)
      .sort((a, b) => byScore(this.columns, tuple(a.score), tuple(b.score)))
      .slice(0, best_of);
    const leftOut = counted.filter((event) => !attempts.includes(event) || event.time <= expiredUpTo);
    const state: any = { id: playerId, setAt, segments: {}, leftOut };
    for (const record of [...attempts, ...adjustments].sort(byTime)) {
      for (const [name, value] of Object.entries(record.segments ?? {})) state.segments[name] = value;
      if (record.time > expiredUpTo && (record.kind || best.includes(record))) this.#fold(state, record);
    }
    state.segments = Object.fromEntries(Object.entries(state.segments).filter(([, value]) => value !== null));
    const declared = counted.findLast((event) => event.score_version !== undefined);
    if (declared) Object.assign(state, reached(declared));
    state.scoreVersion = declared?.score_version ?? -1;
    state.banned = adjustments.findLast(({ kind }) => kind === "ban" || kind === "unban")?.kind === "ban";
    return state;
  }

  /** The entries that `top` must give. */
  entries(segment?, records = this.records) {
    const standings = [...new Set(records.map((record) => record.player_id))]
      .map((id) => this.standing(id, records))
      .filter((row) => row.score && !row.banned && (!segment || row.segments[segment.name] === segment.value));
    return naiveRanking({ columns: this.columns, ties: this.settings.ties }, standings).map((row) => ({
      rank: row.rank,
      player_id: row.id,
      score: this.#shown(row.score),
      reached_at: new Date(row.reachedAt).toISOString(),
      ...(Object.keys(row.segments).length > 0 && { segments: row.segments }),
      ...(row.metadata && { metadata: row.metadata }),
      ...(row.scoreVersion >= 0 && { score_version: row.scoreVersion }),
    }));
  }

  teams() {
    return naiveTeams(this.entries(), this.settings);
  }

  values(name) {
    return naiveValues(this.entries(), name);
  }

  #record(record, before, status) {
    this.records.push(record);
    const after = this.standing(record.player_id);
    const seen = (s) => JSON.stringify([s.score, s.reachedAt, s.banned, Object.entries(s.segments).sort()]);
    record.answer = {
      status: status ?? (seen(before) === seen(after) ? "unchanged" : "applied"),
      score: this.#shown(after.score),
    };
    return record.answer;
  }

  #fold(state, record) {
    if (record.kind === "set") Object.assign(state, reached(record));
    if (record.kind) return;
    const { operator } = this.settings;
    const score = tuple(record.score);
    if (!state.score || operator === "latest") Object.assign(state, reached(record));
    else if (operator === "best" && byScore(this.columns, score, state.score) < 0)
      Object.assign(state, reached(record));
    else if (operator === "sum" && score.some((value) => value !== 0)) {
      Object.assign(state, reached(record), { score: score.map((value, i) => value + state.score[i]) });
    }
  }

  #shown(score) {
    return !score ? null : score.length === 1 ? score[0] : score;
  }
}

function reached(record) {
  return { score: tuple(record.score), reachedAt: record.time, metadata: record.metadata };
}
