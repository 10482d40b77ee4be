// The naive model of a season, with merges: an old id's records simply become the new id's.
import { SeasonModel } from "./model.ts";
import { byScore } from "./naive.ts";

const tagged = (eventId, playerId) => (eventId.includes("\uFFFD") ? eventId : `${eventId}\uFFFD${playerId}`);

export class MergeModel extends SeasonModel {
  #into = new Map<string, string>();

  newest(playerId) {
    return this.#into.has(playerId) ? this.newest(this.#into.get(playerId)) : playerId;
  }

  merge(from, asked) {
    const into = this.newest(asked);
    this.#into.set(from, into);
    const moved = this.records
      .filter((record) => record.player_id === from && record.kind !== "expire")
      .map((record) => ({ ...this.#sentOn(record), via: [from, ...(record.via ?? [])] }));
    this.records = this.records.filter((record) => record.player_id !== from).concat(moved);
  }

  submit(event, options?) {
    return super.submit(this.#sentOn(event), options);
  }

  adjust(sent, now) {
    const adjustment = this.#sentOn(sent);
    const isRepeat = this.records.some((record) => record.kind && record.adjustment_id === sent.adjustment_id);
    if (!adjustment.event_id || isRepeat) return super.adjust(adjustment, now);
    const ids = this.records.flatMap((r) => (!r.kind && r.player_id === adjustment.player_id ? r.event_id : []));
    const meant = ids.includes(adjustment.event_id)
      ? []
      : ids.filter((id) => id.startsWith(`${adjustment.event_id}\uFFFD`));
    if (meant.length > 1) return { status: "rejected", code: "invalid_adjustment" };
    return super.adjust({ ...adjustment, event_id: meant[0] ?? adjustment.event_id }, now);
  }

  standing(playerId, records = this.records) {
    const own = records.filter((record) => record.player_id === playerId);
    const stands = (record) => !own.some((r) => record.kind && r.target_id === record.adjustment_id && stands(r));
    const ofKind = (kind) => own.filter((record) => record.kind === kind && stands(record));
    // Sets that different ids were given for one stated moment count together.
    const sets = ofKind("set").filter((set, _, all) => all.every(({ time }) => time <= set.time));
    const since = sets.slice(
      Math.max(
        0,
        sets.findLastIndex((set) => !set.effective_at),
      ),
    );
    const together = since.filter((set, i) => !since.slice(i + 1).some(({ origin }) => origin === set.origin));
    const scores = together.map(({ score }) => [score].flat());
    const score = {
      sum: scores[0]?.map((_, i) => scores.reduce((total, one) => total + one[i], 0)),
      best: scores.toSorted((a, b) => byScore(this.columns, a, b))[0],
      latest: scores.at(-1),
    }[this.settings.operator];
    const combined = own.map((record) => (record === together.at(-1) ? { ...record, score } : record));
    // An unban lifts the bans that its id had at the time.
    const lifts = (unban, ban) =>
      own.indexOf(unban) > own.indexOf(ban) && `${ban.via ?? ""},`.startsWith(unban.via ? `${unban.via},` : "");
    const banned = ofKind("ban").some((ban) => !ofKind("unban").some((unban) => lifts(unban, ban)));
    return { ...super.standing(playerId, combined), banned };
  }

  #sentOn(command) {
    const { player_id: from, event_id, origin = from } = command;
    if (!this.#into.has(from)) return command;
    return { ...command, player_id: this.newest(from), origin, event_id: event_id && tagged(event_id, from) };
  }
}
