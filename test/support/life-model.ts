// Boards over many seasons, the slow and obvious way: settings now and next, bans of every scope, revisions, carry-over,
// a series, prizes and claims. Scores are summed, and there is no grace. It shares no code with the product.
import { naiveRanking } from "./naive.ts";

const DAY = 86_400_000;
const TERMS = ["brackets", "prizes"];
const RULES = { columns: [{ order: "desc" }], ties: "shared" };

export class LifeModel {
  boards: Record<string, any> = {};
  /** Bans and unbans of scope board and all, oldest first. */
  wide: any[] = [];

  create(name, settings, now) {
    this.boards[name] = { name, present: settings, waiting: settings, seasons: [] };
    this.#open(this.boards[name], settings.schedule ? now - (now % DAY) : -Infinity);
  }

  current(name) {
    return this.boards[name].seasons.at(-1);
  }

  patch(name, fields, next) {
    const board = this.boards[name];
    board.waiting = { ...board.waiting, ...fields };
    if (next) return;
    if ("auto_approve" in fields && fields.auto_approve !== board.present.auto_approve)
      for (const season of board.seasons) season.settings = { ...season.settings, auto_approve: fields.auto_approve };
    board.present = { ...board.present, ...fields };
    this.current(name).settings = board.present;
  }

  cancel(name) {
    this.boards[name].waiting = this.boards[name].present;
  }

  /** Ends the seasons whose time is up. */
  advance(now) {
    for (const board of Object.values(this.boards)) {
      while (this.current(board.name).end <= now) {
        const ended = this.current(board.name);
        const kept = now - (board.waiting.retention_days ?? Infinity) * DAY;
        board.present = board.waiting;
        // Days that are past the retention before anyone has used them never open.
        const skips = board.present.schedule && ended.end - (ended.end % DAY) + DAY <= kept;
        this.#open(board, skips ? kept - (kept % DAY) : ended.end);
        this.revise(ended);
      }
      for (const [i, season] of board.seasons.entries()) {
        const expired =
          Math.max(season.end, season.scheduledEnd) < now - (board.present.retention_days ?? Infinity) * DAY;
        const heldByChain = season.settings.carry_over && i > 0 && !board.seasons[i - 1].mayBeGone;
        season.mayBeGone ||=
          expired && (season.players.size === 0 || (season.revisions.at(-1)?.approved && !heldByChain));
      }
    }
  }

  play(season, playerId, eventId, score) {
    this.#player(season, playerId).events.set(eventId, score);
  }

  void(season, playerId, eventId) {
    season.players.get(playerId).events.delete(eventId);
    season.adjusted = true;
  }

  /** Gives the approved seasons in its scope that it leaves alone. */
  ban(season, ban) {
    this.#player(season, ban.player_id).bans.push(ban);
    season.adjusted = true;
    if (ban.scope === "season") return [];
    this.wide.push({ ...ban, board: season.board });
    const boards = ban.scope === "all" ? Object.values(this.boards) : [season.board];
    const others = boards.flatMap((board) => board.seasons).filter((other) => other !== season);
    for (const other of others.filter((one) => !isFinal(one) && one.players.has(ban.player_id))) {
      other.players.get(ban.player_id).bans.push(ban);
      other.adjusted = true;
    }
    return others.filter(isFinal);
  }

  /** Makes a revision if there is anything new, and carries it on. */
  revise(season, given = {}) {
    const last = season.revisions.at(-1);
    const { present } = season.board;
    const isBare = last && !season.adjusted && Object.keys(given).length === 0;
    const isForgotten = (term) => isBare && !last.given[term] && last[term].length === 0 && present[term].length > 0;
    for (const term of TERMS.filter(isForgotten)) given = { ...given, [term]: present[term] };
    const terms = Object.fromEntries(TERMS.map((term) => [term, given[term] ?? (last ?? season.settings)[term]]));
    if (last && !season.adjusted && TERMS.every((term) => JSON.stringify(terms[term]) === JSON.stringify(last[term])))
      return;
    season.adjusted = false;
    const carried = new Map();
    for (const [id, player] of season.players) {
      const forfeits = standingBans(player).some(({ scope }) => scope === "season");
      if (totalOf(player) !== undefined && !forfeits) carried.set(id, stateOf(player));
    }
    season.revisions.push({ entries: this.entries(season), ...terms, given, carried });

    const next = season.board.seasons[season.board.seasons.indexOf(season) + 1];
    const before = last?.carried ?? new Map();
    const changed = [...new Set([...before.keys(), ...carried.keys()])].filter(
      (id) => before.get(id) !== carried.get(id),
    );
    if (season.settings.auto_approve) season.revisions.at(-1).approved = true;
    if (!next.settings.carry_over || changed.length === 0) return;
    for (const id of changed)
      this.#player(next, id).start = carried.has(id) ? totalOf(season.players.get(id)) : undefined;
    next.adjusted = true;
    if (next.revisions.length > 0) this.revise(next);
  }

  /** Whether the newest revision can be approved. */
  approve(season) {
    if (!season.adjusted) season.revisions.at(-1).approved = true;
    return !season.adjusted;
  }

  entries(season) {
    const rows = [...season.players]
      .filter(([, player]) => totalOf(player) !== undefined && standingBans(player).length === 0)
      .map(([id, player]) => ({ id, score: [totalOf(player)] }));
    return naiveRanking(RULES, rows).map(({ id, rank, score }) => ({ player_id: id, rank, score: score[0] }));
  }

  /** Those of the newest approved revision, if there is one. */
  rewards(season) {
    const revision = season.revisions.findLast(({ approved }) => approved);
    const amounts = revision?.prizes.length ? naiveAmounts(revision.entries, revision.prizes) : [];
    return revision?.entries.flatMap((entry, i) => {
      const bracket = revision.brackets.find(({ max_rank }) => entry.rank <= max_rank)?.name ?? null;
      return bracket || amounts[i] ? [{ ...entry, bracket, amount: amounts[i] }] : [];
    });
  }

  /** What a player would be paid now. */
  owed(season, playerId) {
    const reward = this.rewards(season)?.find(({ player_id }) => player_id === playerId);
    return reward && { rank: reward.rank, bracket: reward.bracket, amount: reward.amount ?? 0 };
  }

  /** Gives the answer, or the code of the refusal. */
  claim(season, player_id, claim_id) {
    const earlier = season.claims.get(player_id);
    if (earlier)
      return earlier.claim_id === claim_id ? { status: "duplicate", ...earlier.paid } : { code: "already_claimed" };
    const paid = this.owed(season, player_id);
    if (paid) season.claims.set(player_id, { claim_id, paid });
    return paid ? { status: "claimed", ...paid } : { code: "no_reward" };
  }

  /** The players whose claim is not what they would be paid now. */
  differing(season) {
    const worth = (paid) => `${paid?.bracket ?? null} ${paid?.amount ?? 0}`;
    return [...season.claims]
      .filter(([id, { paid }]) => worth(paid) !== worth(this.owed(season, id)))
      .map(([id]) => id);
  }

  /** Works out every season of a series afresh, from the newest approved revision of each source. */
  feed(name) {
    const board = this.boards[name];
    const sources = board.present.series.sources.flatMap((source) => this.boards[source].seasons);
    for (const season of board.seasons) {
      const { points } = season.settings.series;
      for (const player of season.players.values()) player.events.clear();
      for (const source of sources.filter(({ end }) => end > season.start && end <= season.end)) {
        const entries = source.revisions.findLast(({ approved }) => approved)?.entries ?? [];
        for (const { player_id, rank } of entries.filter(({ rank }) => rank <= points.length))
          this.play(season, player_id, source.id, points[rank - 1]);
      }
    }
  }

  #open(board, start) {
    const daily = board.present.schedule !== undefined;
    const end = daily ? start - (start % DAY) + DAY : Infinity;
    const id = `${board.name}.${daily ? new Date(start).toISOString().slice(0, 10) : board.seasons.length + 1}`;
    const scheduledEnd = daily ? end : -Infinity;
    board.seasons.push({
      id,
      board,
      start,
      end,
      scheduledEnd,
      settings: board.present,
      players: new Map(),
      revisions: [],
      claims: new Map(),
    });
  }

  #player(season, id) {
    const reaches = (ban) => ban.player_id === id && (ban.scope === "all" || ban.board === season.board);
    if (!season.players.has(id))
      season.players.set(id, { events: new Map(), bans: isFinal(season) ? [] : this.wide.filter(reaches) });
    return season.players.get(id);
  }
}

/** For entries in order: players of one rank take turns at the pool of their places, a unit at a time in effect. */
export function naiveAmounts(entries, prizes): number[] {
  return entries.map((entry) => {
    const tied = entries.filter(({ rank }) => rank === entry.rank);
    const pool = tied.reduce((total, one) => total + BigInt(prizes[entries.indexOf(one)] ?? 0), 0n);
    return Number((pool + BigInt(tied.length - 1 - tied.indexOf(entry))) / BigInt(tied.length));
  });
}

export const isFinal = (season) => season.revisions.some(({ approved }) => approved);
const standingBans = ({ bans }) => bans.slice(bans.findLastIndex(({ kind }) => kind === "unban") + 1);

function totalOf({ start, events }) {
  if (start === undefined && events.size === 0) return undefined;
  return [...events.values()].reduce((total, score) => total + score, start ?? 0);
}

/** Every score is a different power of two, so equal totals come from the same events. */
const stateOf = (player) => `${totalOf(player)} ${standingBans(player).length > 0}`;
