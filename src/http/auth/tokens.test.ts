import { once } from "node:events";
import { createServer } from "node:http";
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { afterAll, describe, expect, test, vi } from "vitest";
import { scriptedApp } from "../../../test/support/scripted-gateway.ts";

const [trusted, other] = await Promise.all([generateKeyPair("ES256"), generateKeyPair("ES256")]);
const published = { keys: [{ ...(await exportJWK(trusted.publicKey)), kid: "first" }], fetches: 0 };
const issuer = createServer(({ url }, response) => {
  published.fetches++;
  response.writeHead(url === "/jwks" ? 200 : 500).end(JSON.stringify({ keys: published.keys }));
});
await once(issuer.listen(0, "127.0.0.1"), "listening");
afterAll(() => void issuer.close().closeAllConnections());

const trusting = (path = "/jwks") => {
  const jwksUrl = `http://127.0.0.1:${(issuer.address() as any).port}${path}`;
  return scriptedApp({ workloadIssuer: { jwksUrl, issuer: "fleet", audience: "boards" } });
};
const good = { iss: "fleet", aud: "boards", sub: "server-7", exp: Math.floor(Date.now() / 1000) + 600 };
const sign = (claims, key = trusted.privateKey, alg = "ES256", kid = "first") =>
  new SignJWT({ ...good, ...claims }).setProtectedHeader({ alg, kid }).sign(key);
const APPLY = "/internal/v1/seasons/arena/scores:apply";
const event = { event_id: "e", player_id: "ana", score: 1, completed_at: "2025-01-01T00:00:00Z" };

describe("a workload token", () => {
  test("writes under its subject's name, and reads nothing that the public cannot", async () => {
    const { send, state } = trusting();
    const token = await sign({});
    expect((await send(APPLY, token, event)).status).toBe(200);
    expect(state.writes[0].writer).toBe("workload:server-7");
    expect((await send("/v1/seasons/arena/changes", token)).status).toBe(403);
    expect((await send("/internal/v1/players/ana/tokens", token, {})).status).toBe(403);
  });

  test("is held to its match, players and boards", async () => {
    const { send, state } = trusting();
    const token = await sign({ match_id: 12, player_ids: ["ana"], boards: ["arena"] });
    const events = [{ ...event, player_id: "bo" }, event, { ...event, match_id: "13" }];
    const { results }: any = await (await send(APPLY, token, { events })).json();
    expect(results.map((result) => result.code ?? result.status)).toEqual(["forbidden", "applied", "forbidden"]);
    expect(state.writes[0].writes[0].events).toMatchObject([{ playerId: "ana", extras: { matchId: "12" } }]);
    expect((await send("/internal/v1/seasons/other/scores:apply", token, event)).status).toBe(403);
  });

  test.each([
    ["another audience", () => sign({ aud: "billing" })],
    ["another issuer", () => sign({ iss: "elsewhere" })],
    ["this service as its issuer", () => sign({ iss: "rankledger" })],
    ["another signer", () => sign({}, other.privateKey)],
    ["a shared-secret signature", () => sign({}, new Uint8Array(32) as any, "HS256")],
    ["no signature", () => new UnsecuredJWT(good).encode()],
    ["a past expiry", () => sign({ exp: 1 })],
    ["an expiry just past", () => sign({ exp: Date.now() / 1000 - 2 })],
    ["a start five minutes ahead", () => sign({ nbf: Date.now() / 1000 + 300 })],
    ["no expiry", () => sign({ exp: undefined })],
    ["a malformed binding", () => sign({ player_ids: "ana" })],
    ["no JWT inside", () => "a.b.c"],
  ])("is refused with %s", async (_, make) => {
    expect((await trusting().send(APPLY, await make(), event)).status).toBe(401);
  });

  test("is refused when no issuer is configured", async () => {
    expect((await scriptedApp().send(APPLY, await sign({}), event)).status).toBe(401);
  });

  test("is told to retry while the issuer is down, which is logged once", async () => {
    const { send, state } = trusting("/broken?secret=1");
    for (const _ of [1, 2]) expect((await send(APPLY, await sign({}), event)).status).toBe(503);
    expect(state.logged.map(({ message }) => message)).toEqual([
      expect.stringMatching(/fetched from \S+broken: .*200/),
    ]);
  });

  test("is accepted from an issuer whose clock is ahead", async () => {
    const ahead = Math.floor(Date.now() / 1000) + 30;
    expect((await trusting().send(APPLY, await sign({ nbf: ahead, iat: ahead }), event)).status).toBe(200);
  });

  test("is accepted as soon as its key is published, and made-up key ids share their fetches", async () => {
    const { send } = trusting();
    const status = async (kid) => (await send(APPLY, await sign({}, other.privateKey, "ES256", kid), event)).status;
    const before = published.fetches;
    const madeUp = await Promise.all(Array.from({ length: 50 }, (_, i) => status(`made-up-${i}`)));
    expect(new Set(madeUp)).toEqual(new Set([401]));
    expect(published.fetches - before).toBeLessThan(5);
    published.keys.push({ ...(await exportJWK(other.publicKey)), kid: "second" });
    expect(await status("second")).toBe(200);
  });
});

test("a token minted by a node whose clock is ahead works on another", async () => {
  const now = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 300_000);
  const match = { match_id: "m", player_ids: ["ana"], boards: ["arena"] };
  const { token }: any = await (await scriptedApp().send("/internal/v1/match-tokens", "admin", match)).json();
  now.mockRestore();
  expect((await scriptedApp().send(APPLY, token, event)).status).toBe(200);
});
