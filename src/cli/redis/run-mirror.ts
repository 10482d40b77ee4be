import type { Redis } from "ioredis";
import { type Client, LIMITS, type StoredEntry } from "../../client/index.ts";
import { lineGroups } from "../../client/streams.ts";
import { playerIdText } from "../../contract/common.ts";
import { quoted } from "../../files/formats/table.ts";
import { type Run, show } from "../command.ts";
import { connect, RETRIES } from "../connection.ts";
import { interruption, tell } from "../terminal/terminal.ts";
import { Mirror, readPosition, singleScore } from "./mirror.ts";
import { explained, openRedis, scanSortedSet } from "./redis.ts";

export interface MirrorValues {
  readonly season: string;
  readonly redis: string;
  readonly key: string;
  readonly once?: boolean;
  readonly replace?: boolean;
  readonly compare?: boolean;
}

/** ZINCRBY adds floats, so a total in Redis drifts by about this much from the exact one. */
const RELATIVE_NOISE = 1e-12;

export async function runMirror(run: Run<MirrorValues>): Promise<void> {
  const redis = await openRedis(run.values.redis);
  try {
    await (run.values.compare ? compare : mirror)(run, redis);
  } catch (error) {
    throw explained(error);
  } finally {
    redis.disconnect();
  }
}

async function mirror({ values, connection }: Run<MirrorValues>, redis: Redis): Promise<void> {
  const { season, key, once, replace } = values;
  const mirror = new Mirror(connect(connection, RETRIES.patient), season, redis, key);
  const mirrored = (await readPosition(redis, key))?.season.split(".")[0];
  if (replace) await mirror.copy();
  else if (mirrored !== season.split(".")[0] && (await redis.exists(key))) {
    throw new Error(
      `${quoted(key)} holds something that is not a mirror of this board; pass --replace to overwrite it`,
    );
  }
  await (once ? mirror.catchUp(interruption()) : mirror.follow(interruption()));
}

async function compare(run: Run<MirrorValues>, redis: Redis): Promise<void> {
  const { client, values } = run;
  const { season_id: season } = await client.top(values.season, { limit: 1 });
  let differences = 0;
  let players = 0;
  const report = (player: string, ours: number | string, theirs: number | string): void => {
    differences++;
    tell(`${quoted(player)}: ${ours} in rankledger, ${theirs} in Redis`);
  };
  for await (const lines of lineGroups(client.text("exportSeason", { params: { season } }))) {
    const entries = lines.map((line): StoredEntry => JSON.parse(line)).filter((entry) => entry.player_id !== null);
    const ids = entries.map((entry) => entry.player_id as string);
    const scores = ids.length === 0 ? [] : await redis.zmscore(values.key, ids);
    players += ids.length;
    for (const [i, theirs] of scores.entries()) {
      const ours = singleScore(entries[i].score);
      if (theirs === null || !isSameScore(ours, Number(theirs))) report(ids[i], ours, theirs ?? "missing");
    }
  }
  for await (const [member, score] of unranked(client, season, redis, values.key)) report(member, "missing", score);
  show(run, { season_id: season, players, members: await redis.zcard(values.key), differences });
  if (differences > 0) process.exitCode = 1;
}

function isSameScore(ours: number, theirs: number): boolean {
  return Math.abs(ours - theirs) <= Math.min(Math.max(Math.abs(ours), 1) * RELATIVE_NOISE, 1e-3);
}

/** The members of a sorted set who have no standing in a season. */
async function* unranked(client: Client, season: string, redis: Redis, key: string): AsyncGenerator<[string, string]> {
  for await (const page of scanSortedSet(redis, key)) {
    const members = page.members.map(([member, score]): [string, string] => [member.toString(), score]);
    const isId = ([member]: [string, string]): boolean => playerIdText.safeParse(member).success;
    yield* members.filter((member) => !isId(member));
    for (const ids = members.filter(isId); ids.length > 0; ) {
      const asked = ids.splice(0, LIMITS.playersPerLookup);
      const { entries } = await client.ranks(
        season,
        asked.map(([id]) => id),
      );
      yield* asked.filter((_, i) => entries[i] === null);
    }
  }
}
