// Boards over many seasons, the slow and obvious way: settings now and next, bans of every scope, revisions, carry-over
// and rewards. Scores are summed, and there is no grace. It shares no code with the product.
import { naiveRanking } from "./naive.ts";

const DAY = 86_400_000;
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
  revise(season, brackets?) {
    const last = season.revisions.at(-1);
    const forgotten = last && !season.adjusted && !season.given && last.brackets.length === 0;
    const wanted =
      brackets ?? (forgotten ? season.board.present.brackets : (last?.brackets ?? season.settings.brackets));
    if (last && !season.adjusted && JSON.stringify(wanted) === JSON.stringify(last.brackets)) return;
    season.given = brackets !== undefined || (forgotten && wanted.length > 0);
    season.adjusted = false;
    const carried = new Map();
    for (const [id, player] of season.players) {
      const forfeits = standingBans(player).some(({ scope }) => scope === "season");
      if (totalOf(player) !== undefined && !forfeits) carried.set(id, stateOf(player));
    }
    season.revisions.push({ entries: this.entries(season), brackets: wanted, carried });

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
    return revision?.entries.flatMap((entry) => {
      const bracket = revision.brackets.find(({ max_rank }) => entry.rank <= max_rank);
      return bracket ? [{ ...entry, bracket: bracket.name }] : [];
    });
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
    });
  }

  #player(season, id) {
    const reaches = (ban) => ban.player_id === id && (ban.scope === "all" || ban.board === season.board);
    if (!season.players.has(id))
      season.players.set(id, { events: new Map(), bans: isFinal(season) ? [] : this.wide.filter(reaches) });
    return season.players.get(id);
  }
}

export const isFinal = (season) => season.revisions.some(({ approved }) => approved);
const standingBans = ({ bans }) => bans.slice(bans.findLastIndex(({ kind }) => kind === "unban") + 1);

function totalOf({ start, events }) {
  if (start === undefined && events.size === 0) return undefined;
  return [...events.values()].reduce((total, score) => total + score, start ?? 0);
}

/** Every score is a different power of two, so equal totals come from the same events. */
const stateOf = (player) => `${totalOf(player)} ${standingBans(player).length > 0}`;
