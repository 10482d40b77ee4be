import { type Member, nameKey } from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Feature, Parts } from "../feature.ts";

export function nameSearchFeature({ engine }: Parts): Feature {
  const { players, catalog } = engine.context;
  return {
    handlers: {
      async findPlayers({ query: { name, limit, cursor } }) {
        const after = cursor === undefined ? undefined : keyOfCursor(cursor);
        await catalog.refresh();
        const found = players.profiles.named(name, after, limit + 1);
        const page = found.slice(0, limit).map(([player_id, profile]) => ({ player_id, ...profile }));
        return { players: page, next_cursor: found.length > limit ? cursorAfter(found[limit - 1]) : null };
      },
    },
  };
}

function cursorAfter([playerId, { display_name = "" }]: Member): string {
  return [display_name, playerId].map((text) => Buffer.from(text).toString("base64url")).join(".");
}

function keyOfCursor(cursor: string): string {
  if (!/^[\w-]+\.[\w-]+$/.test(cursor))
    throw new Refusal("invalid_cursor", "the cursor is not one that this service gave out");
  const [name, playerId] = cursor.split(".").map((part) => Buffer.from(part, "base64url").toString());
  return nameKey(name, playerId);
}
