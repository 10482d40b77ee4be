import { expect, onTestFinished, test } from "vitest";
import { startNode } from "../support/cluster.ts";
import { Postgres } from "../support/postgres.ts";

const MANY = "/internal/v1/profiles";
const one = (player: string) => `/internal/v1/players/${player}/profile`;

test("writes that do not name `private` never undo it, racing on one node or two", { timeout: 60_000 }, async () => {
  const postgres = await Postgres.start();
  onTestFinished(() => postgres.remove());
  const nodes = [await startNode(postgres.url), await startNode(postgres.url)];
  onTestFinished(() => Promise.all(nodes.map((node) => node.stop())).then(() => {}));
  const players = Array.from({ length: 40 }, (_, i) => `p${i}`);
  await nodes[0].ok("POST", MANY, { profiles: players.slice(20).map((player_id) => ({ player_id })) });
  for (const [i, player_id] of players.entries()) {
    const writes = [
      () => nodes[0].ok("POST", MANY, { profiles: [{ player_id, private: true }] }),
      () => nodes[0].ok("PUT", one(player_id), { display_name: "A" }),
      () => nodes[1].ok("PUT", one(player_id), { display_name: "A" }),
      () => nodes[1].ok("POST", MANY, { profiles: [{ player_id, display_name: "A" }] }),
    ];
    await Promise.all(writes.map((_, turn) => writes[(turn + i) % writes.length]()));
    expect(await nodes[i % 2].ok("GET", one(player_id))).toEqual({ player_id, display_name: "A", private: true });
  }
});
