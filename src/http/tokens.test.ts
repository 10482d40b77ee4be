import { once } from "node:events";
import { createServer } from "node:http";
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { afterAll, describe, expect, test } from "vitest";
import { scriptedApp } from "../../test/support/scripted-gateway.ts";

const [trusted, other] = await Promise.all([generateKeyPair("ES256"), generateKeyPair("ES256")]);
const jwks = JSON.stringify({ keys: [await exportJWK(trusted.publicKey)] });
const issuer = createServer(({ url }, response) => response.writeHead(url === "/jwks" ? 200 : 500).end(jwks));
await once(issuer.listen(0, "127.0.0.1"), "listening");
afterAll(() => void issuer.close().closeAllConnections());

const trusting = (path = "/jwks") => {
  const jwksUrl = `http://127.0.0.1:${(issuer.address() as any).port}${path}`;
  return scriptedApp({ workloadIssuer: { jwksUrl, issuer: "fleet", audience: "boards" } });
};
const good = { iss: "fleet", aud: "boards", sub: "server-7", exp: Math.floor(Date.now() / 1000) + 600 };
const sign = (claims, key = trusted.privateKey, alg = "ES256") =>
  new SignJWT({ ...good, ...claims }).setProtectedHeader({ alg }).sign(key);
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
    ["no expiry", () => sign({ exp: undefined })],
    ["a malformed binding", () => sign({ player_ids: "ana" })],
    ["no JWT inside", () => "a.b.c"],
  ])("is refused with %s", async (_, make) => {
    expect((await trusting().send(APPLY, await make(), event)).status).toBe(401);
  });

  test("is refused when no issuer is configured", async () => {
    expect((await scriptedApp().send(APPLY, await sign({}), event)).status).toBe(401);
  });

  test("is told to retry while the issuer is down", async () => {
    expect((await trusting("/broken").send(APPLY, await sign({}), event)).status).toBe(503);
  });
});
