import { expect, test } from "vitest";
import { LIMITS } from "../../src/contract/limits.ts";
import { ROUTES } from "../../src/contract/routes.ts";
import { useApi } from "../support/api.ts";

const api = useApi();
const SEASON = "/v1/seasons/any";
const APPLY = "/internal/v1/seasons/any/scores:apply";

test.each([
  ["GET", "/nowhere", undefined, 404, "no such path"],
  ["POST", "/internal/v1/seasons/any/scoresXYZ", "{}", 404, "no such path"],
  ["GET", APPLY, undefined, 405, "POST"],
  ["GET", `${SEASON}/leaderboard/top?limt=3`, undefined, 400, "limt"],
  ["GET", `${SEASON}/leaderboard/top?__proto__=3`, undefined, 400, "__proto__"],
  ["GET", `${SEASON}/leaderboard/top?limit=3&limit=4`, undefined, 400, "more than once"],
  ["GET", `${SEASON}/leaderboard/top?limit=1001`, undefined, 400, "limit"],
  ["GET", `${SEASON}/players/a/neighbors?radius=101`, undefined, 400, "radius"],
  ["GET", `${SEASON}/players/%ff/rank`, undefined, 400, "percent-encoded"],
  ["GET", `${SEASON}/players/50%/rank`, undefined, 400, "percent-encoded"],
  ["POST", `${SEASON}/ranks`, { player_ids: [], extra: 1 }, 400, "extra"],
  ["POST", `${SEASON}/ranks`, { player_ids: Array(1001).fill("a") }, 400, "player_ids"],
  ["POST", `${SEASON}/ranks`, " ".repeat(LIMITS.bodyBytes + 1), 413, "limit"],
  ["POST", APPLY, '{"score": ', 400, "JSON"],
  ["POST", APPLY, undefined, 400, "object"],
  ["POST", APPLY, Buffer.from('{"player_id": "\xff"}', "latin1"), 400, "UTF-8"],
  ["POST", APPLY, "[".repeat(1_000_000), 400, "nested"],
  ["POST", APPLY, `[${"{},".repeat(1_000_000)}{}]`, 413, "objects and arrays"],
])("bad request %#: %s %s gets a problem that names the cause", async (method, path, body, status, cause) => {
  const { headers, json } = await api.send(method, path, body);
  expect(headers.get("content-type")).toBe("application/problem+json");
  expect(json).toMatchObject({ status, title: expect.any(String), detail: expect.stringContaining(cause) });
});

test("brackets inside text are not nesting, and a byte order mark is ignored", async () => {
  const { applyPath } = await api.board();
  const event = api.event("ana", 1, { metadata: `\\"${"[{".repeat(100)}` });
  expect((await api.ok("POST", applyPath, `\ufeff${JSON.stringify(event)}`)).status).toBe("applied");
});

test("a body of unstated length is cut off at the limit", async () => {
  const body = new Blob([" ".repeat(LIMITS.bodyBytes + 1)]).stream();
  const response = await fetch(`${api.server().url}${SEASON}/ranks`, { method: "POST", body, duplex: "half" });
  expect(response.status).toBe(413);
});

test("health, readiness and the OpenAPI document need no key, and metrics need an admin's", async () => {
  for (const path of ["/healthz", "/readyz"]) expect((await api.send("HEAD", path, undefined, null)).status).toBe(200);
  const document = await api.ok("GET", "/openapi.json", undefined, null);
  expect(document.openapi).toBe("3.1.0");
  for (const [operationId, { method, path }] of Object.entries(ROUTES)) {
    const operation = document.paths[path][method.toLowerCase()];
    expect(operation.operationId).toBe(operationId);
    const inPath = operation.parameters.filter((parameter) => parameter.in === "path" && parameter.required);
    expect(inPath.map(({ name }) => `{${name}}`)).toEqual(path.match(/\{\w+\}/g) ?? []);
  }
  const keys = [null, (await api.key(["read", "write", "moderate"])).key, undefined];
  const answers = await Promise.all(keys.map((key) => api.send("GET", "/metrics", undefined, key)));
  expect(answers.map(({ status }) => status)).toEqual([401, 403, 200]);
});

test("browsers on other origins may call /v1 and nothing else", async () => {
  const preflight = (path) => api.send("OPTIONS", path, undefined, null, { origin: "https://game.example" });
  const { status, headers } = await preflight(`${SEASON}/ranks`);
  expect([status, headers.get("access-control-allow-origin")]).toEqual([204, "*"]);
  expect(headers.get("access-control-allow-headers")).toContain("authorization");
  expect((await preflight(APPLY)).status).toBe(405);
  expect((await preflight("/admin/v1/keys")).status).toBe(405);
});
