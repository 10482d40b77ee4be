import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { findServer } from "./connection.ts";

const data = mkdtempSync(join(tmpdir(), "rankledger-"));
writeFileSync(join(data, "admin.key"), "from-file\n");
writeFileSync(join(data, "url"), "http://127.0.0.1:1234\n");
afterAll(() => rmSync(data, { recursive: true }));

test("flags come before variables, and those before the data folder", () => {
  const env = { RANKLEDGER_DATA: data, RANKLEDGER_ADMIN_KEY: "admin", RANKLEDGER_KEY: "key" };
  expect(findServer({ apiKey: "flag" }, env).key).toBe("flag");
  expect(findServer({}, env).key).toBe("key");
  expect(findServer({}, { ...env, RANKLEDGER_KEY: "" }).key).toBe("admin");
  expect(findServer({}, { RANKLEDGER_DATA: data })).toEqual({ url: "http://127.0.0.1:1234", key: "from-file" });
  expect(findServer({ data }, { RANKLEDGER_URL: "http://[::1]:1" })).toEqual({
    url: "http://[::1]:1",
    key: "from-file",
  });
});

test.each(["https://example.com", "http://127.0.0.1.example.com", "http://localhost@example.com"])(
  "the key in the file is not used for %s",
  (url) => {
    expect(findServer({ url, data }, {}).key).toBeUndefined();
  },
);
