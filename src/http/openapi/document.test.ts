import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { scriptedApp } from "../../../test/support/scripted-gateway.ts";
import { OPERATIONS } from "../../contract/operations.ts";
import { parseInput } from "../../contract/parse.ts";
import { openApiDocument } from "./document.ts";

const document = JSON.parse(JSON.stringify(openApiDocument("1.0.0")));
const { schemas } = document.components;
const operations = Object.values(document.paths).flatMap((methods: any) => Object.values(methods)) as any[];
const only = (record): any => Object.values(record)[0];

test("every object has a name, which no other wanted, and every reference leads to one", () => {
  expect(JSON.stringify(document.paths)).not.toContain('"properties":');
  const nested = Object.keys(schemas).filter((name) =>
    JSON.stringify(Object.values(schemas[name])).includes('"properties":'),
  );
  expect(nested).toEqual([]);
  expect(Object.keys(schemas).filter((name) => !/^[A-Z][A-Za-z]*$/.test(name))).toEqual([]);
  const referred = Array.from(JSON.stringify(document).matchAll(/#\/components\/schemas\/(\w+)/g), ([, name]) => name);
  expect(new Set(referred)).toEqual(new Set(Object.keys(schemas)));
});

test("the types are those that a client for a typed language needs", () => {
  expect(schemas.ScoreEvent.required).toEqual(["event_id", "player_id", "score", "completed_at"]);
  expect(schemas.AdjustmentSet.required).toContain("score");
  expect(schemas.Adjustment.discriminator).toMatchObject({
    propertyName: "kind",
    mapping: { ban: "#/components/schemas/AdjustmentBan" },
  });
  expect(schemas.Receipt.properties.leaderboard_version.format).toBe("int64");
  expect(schemas.PlayerRank.properties.percentile.format).toBe("double");
  expect(schemas.Entry.additionalProperties).toBeUndefined();
  expect(schemas.TopResponse.properties.entries.items.$ref).toBe("#/components/schemas/Entry");
  expect(new Set(operations.map(({ responses }) => responses.default.$ref)).size).toBe(1);
});

// Where a rule is too subtle for a made-up example, give the schema one: `.meta({ example })`.
test("every operation has an example of a request that the server takes, and of its answer", () => {
  for (const { operationId, parameters, requestBody, responses } of operations) {
    const given = (where) =>
      Object.fromEntries(
        parameters.filter((one) => one.in === where && "example" in one).map((one) => [one.name, `${one.example}`]),
      );
    const body = requestBody && only(requestBody.content).example;
    expect(body !== undefined, operationId).toBe(requestBody !== undefined);
    const request = { params: given("path"), query: given("query"), body };
    expect(() => parseInput(operationId, request), operationId).not.toThrow();
    const answer = only(only(responses).content).example;
    expect(OPERATIONS[operationId].response.safeParse(answer).success, operationId).toBe(true);
  }
});

test("the reference page needs no key and loads nothing, and its links lead to its operations and types", async () => {
  const response = await scriptedApp().send("/docs");
  const page = await response.text();
  const captures = (pattern) => Array.from(page.matchAll(pattern), (match) => match[1]);
  const names = [...Object.keys(OPERATIONS), ...Object.keys(schemas)].sort();
  expect(captures(/ id="(\w+)"/g).sort()).toEqual(names);
  expect(new Set(captures(/ (?:href|src)="#?([^"]*)"/g))).toEqual(new Set([...names, "openapi.json"]));
  const hash = createHash("sha256")
    .update(captures(/<style>(.*)<\/style>/gs)[0])
    .digest("base64");
  expect(response.headers.get("content-security-policy")).toContain(`default-src 'none'; style-src 'sha256-${hash}'`);
  expect(page).toContain("&quot;player_id&quot;: &quot;ana&quot;");
  expect(page).not.toMatch(/undefined|\[object /);
});
