import { type Engine, fetching } from "../../engine/index.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import { timeText } from "../../rules/time.ts";
import { caughtUp } from "../holders/live-season.ts";
import { playerIdOf } from "../rewards/claims.ts";
import type { Delivery, LeaderNews, SnapshotNews } from "./delivery.ts";

/** A notice's body. It is put together as text, since a score may have more digits than a float prints. */
export async function payloadOf(engine: Engine, { news, createdAt }: Delivery): Promise<string> {
  const about = { board: boardOf(news.seasonId), season_id: news.seasonId, leaderboard_version: news.version };
  const data =
    news.type === "leader.changed"
      ? `${JSON.stringify({ ...about, player_id: await leaderId(engine, news) }).slice(0, -1)},"score":${news.score}}`
      : JSON.stringify({ ...about, ...snapshotFields(news) });
  return `{"type":"${news.type}","timestamp":"${timeText(createdAt)}","data":${data}}`;
}

function snapshotFields({ revision, totalPlayers, sha256 }: SnapshotNews): object {
  return { revision, total_players: totalPlayers, sha256 };
}

/** The leader's id, or null if by now the player is private or erased, or their season has been deleted. */
async function leaderId({ boards, context }: Engine, news: LeaderNews): Promise<string | null> {
  const { catalog, store, players } = context;
  if (store.shared) await catalog.refresh();
  const name = boardOf(news.seasonId);
  const board = boards.entries.get(name) && (await boards.get(name));
  const entry = board?.seasonOfStream(news.stream);
  if (!board || !entry) return null;
  const season = await caughtUp(board, entry);
  const playerId = await fetching(() => playerIdOf(season, news.player));
  return playerId !== null && players.profileOf(playerId)?.private ? null : playerId;
}
