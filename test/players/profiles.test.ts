import { beforeAll, expect, test } from "vitest";
import { startServer, type TestServer } from "../support/server.ts";

const MANY = "/internal/v1/profiles";
const one = (player: string) => `/internal/v1/players/${player}/profile`;
const avatar_url = `https://example.com/${"a".repeat(250)}.png`;

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
});

test("a profile that does not name `private` keeps it", async () => {
  await server.ok("PUT", one("ana"), { avatar_url, private: true });
  const renamed = { player_id: "ana", display_name: "Ana", private: true };
  expect(await server.ok("PUT", one("ana"), { display_name: "Ana", private: null })).toEqual(renamed);
  expect(await server.ok("GET", one("ana"))).toEqual(renamed);
  expect(await server.ok("PUT", one("ana"), { private: false })).toEqual({ player_id: "ana", private: false });
});

test("a batch changes the fields that it names, in order, all or none", async () => {
  const profiles = Array.from({ length: 10_000 }, (_, i) => ({ player_id: i, display_name: `P ${i}`, avatar_url }));
  expect(await server.ok("POST", MANY, { profiles })).toEqual({ written: 10_000 });
  const changes = [
    { player_id: "7", private: true },
    { player_id: 7, display_name: null },
  ];
  const refused = await server.call("POST", MANY, { profiles: [...changes, { player_id: "8", avatar_url: "x" }] });
  expect([refused.status, refused.body.detail]).toEqual([400, expect.stringContaining("profiles[2]: avatar_url")]);
  expect(await server.ok("GET", one("7"))).toMatchObject({ display_name: "P 7", private: false });
  await server.ok("POST", MANY, { profiles: changes });
  expect(await server.ok("GET", one("7"))).toEqual({ player_id: "7", avatar_url, private: true });
  expect((await server.call("POST", MANY, { profiles: [...profiles, ...changes] })).status).toBe(413);
});
