// Holds all that the clients were told against the ledger and the model, once a run has ended.
import { isDeepStrictEqual } from "node:util";
import { type SeasonCommit, seasonCommits, startOf } from "../../src/engine/ledger/season-log.ts";
import { SEASON } from "../../src/engine/seasons/season-documents.ts";
import { query } from "../../src/store/sql/database.ts";
import { checkClaims } from "./check-claims.ts";
import { type Recorded, SeasonCheck } from "./check-season.ts";
import { type Answer, commandKey, type History, insist } from "./history.ts";
import type { World } from "./world.ts";

export async function check(world: World, history: History) {
  const seasons = await replaySeasons(world, history);
  const recorded = new Map<string, Recorded>();
  for (const record of seasons.flatMap((season) => season.recorded)) {
    const erasedAt = history.erasures.get(record.playerId) ?? -Infinity;
    insist(record.erased || record.syncedAt > erasedAt, "a record outlived its player's erasure", record);
    if (record.inheritedFrom) continue;
    insist(!recorded.has(record.key), "a command was recorded twice", recorded.get(record.key), record);
    recorded.set(record.key, record);
  }
  checkAnswers(world, history, seasons, recorded);
  for (const keys of history.batches) {
    const places = keys
      .map((key) => recorded.get(key)?.result)
      .map((at) => `${at?.season_id} ${at?.leaderboard_version}`);
    insist(new Set(places).size === 1, "an atomic batch is not in one version", keys, places);
  }
  checkWideBans(history, seasons);
  checkApprovalsAfterBans(history, seasons);
  checkSnapshots(history, seasons);
  checkClaims(history, seasons);
  for (const { league, entry } of seasons) {
    const before = seasons.find((other) => other.entry.boardId === entry.boardId && other.end === entry.startsAt);
    // A write can open an earlier season than the board's first, which has not waited for that one.
    const isFirst = !seasons.some(
      (other) => other.entry.boardId === entry.boardId && other.entry.stream < entry.stream,
    );
    if (before && !isFirst && before.entry.openedAt < before.end) league?.checkAfter(before.league!, history);
  }
}

async function replaySeasons(world: World, history: History) {
  const { connection, streams } = world.disk;
  const rows = async (stream, from, limit) =>
    (streams.get(stream) ?? []).filter(({ first }) => first >= from).slice(0, limit);
  const sql = "SELECT body FROM rankledger_documents WHERE kind = $1 AND body IS NOT NULL";
  const seasons: SeasonCheck[] = [];
  for (const [body] of connection.run(query<[string]>(sql, SEASON))) {
    // The guests check their own boards.
    if (!history.boards.some(({ name }) => JSON.parse(body).seasonId.startsWith(`${name}.`))) continue;
    const season = new SeasonCheck(world, history, JSON.parse(body));
    const commits: SeasonCommit[] = [];
    for await (const commit of seasonCommits({ rows } as any, season.entry, startOf(season.entry)))
      commits.push(commit);
    season.replay(commits);
    seasons.push(season);
  }
  return seasons;
}

/** An answered write was synced by then, and has the answer that it was given. Only one answer is not a duplicate. */
function checkAnswers(world: World, history: History, seasons: SeasonCheck[], recorded: Map<string, Recorded>) {
  const answeredFirst = new Set<Recorded>();
  for (const answer of history.answers) {
    const { board, command, result } = answer;
    const record = recorded.get(commandKey(board, command));
    if (result.status === "rejected") {
      insist(isJustified(answer, history, seasons, recorded), "a command was rejected without cause", answer, record);
      world.count(`rejected as ${result.code}`);
      continue;
    }
    insist(record, "an answered write is not in the ledger", answer);
    insist(record.syncedAt <= answer.at, "a write was answered before it was synced", answer, record);
    const isRepeat = result.status === "duplicate";
    const { rank: _, banned, approved_seasons, more_approved_seasons, ...given } = result;
    const same = isDeepStrictEqual(given, { ...record.result, ...(isRepeat && { status: "duplicate" }) });
    insist(same && `${command.score}` === `${record.command.score}`, "an answer is not the ledger's", answer, record);
    insist(Boolean(banned) === record.banned, "an answer is wrong about a ban", answer, record);
    insist(isRepeat || !answeredFirst.has(record), "a write was answered as new twice", answer);
    if (isRepeat) world.count("duplicate");
    else answeredFirst.add(record);
  }
}

function isJustified(answer: Answer, history: History, seasons: SeasonCheck[], recorded: Map<string, Recorded>) {
  const { board, target, command, result, sentAt } = answer;
  const record = recorded.get(commandKey(board, command));
  // What a revert or an admit names.
  const aim = recorded.get(commandKey(board, { ...command, adjustment_id: command.target_id }));
  switch (result.code) {
    case "event_conflict":
      return record && record.syncedAt <= answer.at && `${record.command.score}` !== `${command.score}`;
    case "player_erased":
      return command.kind === "revert"
        ? history.erasures.size > 0
        : (history.erasures.get(command.player_id) ?? Infinity) <= answer.at;
    case "wrong_season": {
      const meant = seasons.filter((season) => [season.board.name, season.entry.seasonId].includes(target));
      return !command.kind && !meant.some((season) => season.heldSince(Date.parse(command.completed_at), sentAt));
    }
    case "not_found":
      return !aim || aim.erased || aim.result.season_id !== target || aim.syncedAt > sentAt;
    case "invalid_adjustment":
      return command.kind === "admit" && aim && !["late", "held"].includes(aim.result.status);
    default:
      return false;
  }
}

/** A ban of a board, or of all, has reached each open season that knows the player. */
function checkWideBans(history: History, seasons: SeasonCheck[]) {
  const open = seasons.filter((season) => season.entry.life.status === "OPEN");
  for (const origin of seasons) {
    for (const { key, command, playerId, inheritedFrom } of origin.recorded) {
      if (inheritedFrom || (command.scope ?? "season") === "season" || history.erasures.has(playerId)) continue;
      for (const { recorded, entry } of open.filter(({ board }) => command.scope === "all" || board === origin.board)) {
        const own = recorded.filter((record) => record.playerId === playerId);
        const reached = own.length === 0 || own.some((record) => record.key === key);
        insist(reached, `a wide ban has not reached ${entry.seasonId}`, command);
      }
    }
  }
}

/** A season that knows a banned player is approved with the ban, unless it was approved before the ban was recorded. */
function checkApprovalsAfterBans(history: History, seasons: SeasonCheck[]) {
  for (const origin of seasons) {
    for (const { key, command, playerId, inheritedFrom, syncedAt } of origin.recorded) {
      if (inheritedFrom || (command.scope ?? "season") === "season" || history.erasures.has(playerId)) continue;
      for (const { recorded, entry, board, approvedAt } of seasons) {
        if (approvedAt === undefined || approvedAt <= syncedAt || (command.scope !== "all" && board !== origin.board))
          continue;
        const own = recorded.filter((record) => record.playerId === playerId && record.syncedAt < approvedAt);
        insist(
          own.length === 0 || own.some((record) => record.key === key),
          `${entry.seasonId} was approved without a ban`,
          command,
        );
      }
    }
  }
}

/** A snapshot is always described with its version and its first hash, which only an erasure may have replaced. */
function checkSnapshots(history: History, seasons: SeasonCheck[]) {
  for (const { season_id, snapshots } of history.descriptions) {
    const season = seasons.find(({ entry }) => entry.seasonId === season_id);
    for (const shown of snapshots) {
      const { version, hashes } = season?.snapshots[shown.revision - 1] ?? { hashes: [] };
      const first = shown.erasures?.[0].sha256_before ?? shown.sha256;
      const kept = shown.leaderboard_version === version && first === hashes[0] && hashes.includes(shown.sha256);
      insist(kept, `a snapshot of ${season_id} has changed`, shown, hashes);
    }
  }
}
