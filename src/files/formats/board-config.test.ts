import { expect, test } from "vitest";
import { parseBoardConfig } from "./board-config.ts";

test("reads YAML and JSON alike, and keeps names as written", () => {
  const yaml = parseBoardConfig("boards:\r\n  007: &laps {order: asc}\r\n  b: {<<: *laps, public: TRUE}\r\n");
  const json = parseBoardConfig('{\n\t"boards": {"007": {"order": "asc"}, "b": {"order": "asc", "public": true}}\n}');
  expect(yaml).toEqual(json);
  expect(yaml.boards.get("007")).toMatchObject({ order: "asc", operator: "best" });
  expect(yaml.boards.get("b")).toMatchObject({ order: "asc", public: true });
});

test.each([
  ["", "the file is empty"],
  ["boards:\n  a:\n    order:\n", "order has no value"],
  ["boards:\n  a: {}\n  a: {}\n", /unique at line 3/],
  ["boards:\n  a: {oder: asc}\n", "unknown field boards.a.oder"],
  ["boards:\n  a: {public: yes}\n", "boards.a.public"],
  ["boards:\n  a.b: {}\n", "letters, digits"],
  ["boards:\n  a: {}\n---\nboards:\n  b: {}\n", "multiple documents"],
])("refuses %j", (text, message) => {
  expect(() => parseBoardConfig(text)).toThrow(message);
});
