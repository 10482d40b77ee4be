// A client that openapi-typescript generates from a running server's document, with the README's flow written against it.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ADMIN_KEY, scratch, startServer } from "../support/server.ts";
import { run } from "../support/shell.ts";

const FLOW = `
  import createClient from "openapi-fetch";
  import type { components, paths } from "./api.js";
  type Schemas = components["schemas"];

  export async function flow(baseUrl: string, key: string) {
    const api = createClient<paths>({ baseUrl, headers: { authorization: "Bearer " + key } });
    await api.PUT("/admin/v1/boards/{board}", { params: { path: { board: "laps" } }, body: { order: "asc", decimals: 3 } });

    const apply = "/internal/v1/seasons/{season}/scores:apply";
    const params = { path: { season: "laps" }, query: { rank: true } };
    const noScore = { event_id: "race-1", player_id: "ana", completed_at: "2026-12-01T12:00:00Z" };
    const event: Schemas["ScoreEvent"] = { ...noScore, score: 81.072 };
    const { data: receipt } = await api.POST(apply, { params, body: event });
    await api.POST(apply, { params, body: { events: [{ ...event, player_id: "bo", score: 80.5 }] } });
    // @ts-expect-error: an event needs a score
    const refusal: Schemas["Problem"] | undefined = (await api.POST(apply, { params, body: noScore })).error;

    const path = { season: "laps", player: "ana" };
    const ana: Schemas["PlayerRank"] | undefined = (await api.GET("/v1/seasons/{season}/players/{player}/rank", { params: { path } })).data;
    return { receipt, refusal: refusal?.code, rank: ana?.rank };
  }`;

test("a generated client type-checks the README's flow, and runs it", async () => {
  const [folder, { url }] = [scratch(), await startServer()];
  const dependencies = { "openapi-typescript": "7", "openapi-fetch": "0.17", typescript: "5" };
  writeFileSync(join(folder, "package.json"), JSON.stringify({ type: "module", dependencies }));
  writeFileSync(join(folder, "flow.ts"), FLOW);
  await run(folder, ["npm", "install", "--no-audit", "--prefer-offline"]);
  const tool = (name, ...words) => run(folder, [join(folder, "node_modules/.bin", name), ...words]);
  // Without the flag, this generator makes a request name every field that has a default.
  await tool("openapi-typescript", `${url}/openapi.json`, "-o", "api.ts", "--default-non-nullable", "false");
  await tool("tsc", "--strict", "--module", "nodenext", "flow.ts");

  const script = `import("./flow.js").then(({ flow }) => flow("${url}", "${ADMIN_KEY}")).then(JSON.stringify).then(console.log)`;
  expect(JSON.parse(await run(folder, [process.execPath, "-e", script]))).toEqual({
    receipt: { status: "applied", season_id: "laps.1", leaderboard_version: 1, score: 81.072, rank: 1 },
    refusal: "invalid_event",
    rank: 2,
  });
});
