import fc from "fast-check";
import { expect, test } from "vitest";
import { JsonWriter, literal } from "./json-writer.ts";

test("it writes what JSON.stringify and toISOString write, however long the text grows", () => {
  const item = fc.tuple(
    fc.oneof(fc.string(), fc.string({ unit: "binary" }), fc.string({ unit: "binary-ascii" })),
    fc.oneof(
      fc.maxSafeInteger(),
      fc.integer(),
      fc.constantFrom(0, 9, 10, -10, 100, 1000, 1_000_000, 1_000_001, 999_999_999, 1e9),
    ),
    fc.integer({ min: Date.parse("0000-01-01T00:00:00Z"), max: Date.parse("9999-12-31T23:59:59Z") }),
  );
  const out = new JsonWriter();
  let expected = "";
  for (const [text, number, time] of fc.sample(item, { seed: 1, numRuns: 10_000 })) {
    out
      .string(text)
      .integer(number)
      .time(time)
      .raw(JSON.stringify([text]))
      .put(literal(`${time}`))
      .encoded(Buffer.from(JSON.stringify(text)));
    expected += JSON.stringify(text) + number + new Date(time).toISOString() + JSON.stringify([text]);
    expected += time + JSON.stringify(text);
  }
  expect(expected.length).toBeGreaterThan(1 << 18);
  expect(out.toBytes().toString() === expected).toBe(true);
});

test("a shared value is written once and then copied, until another comes or the writer is cleared", () => {
  const out = new JsonWriter();
  const [owls, bees] = [{ clan: "owls é" }, { clan: "bees" }];
  let writes = 0;
  const write = (to, value) => {
    writes++;
    to.raw(JSON.stringify(value));
  };
  const values = [owls, owls, owls, bees, owls];
  for (const value of values) out.shared(value, write);
  expect([`${out.toBytes()}`, writes]).toEqual([values.map((value) => JSON.stringify(value)).join(""), 3]);
  expect(`${out.clear().raw("[").shared(owls, write).toBytes()}`).toBe(`[${JSON.stringify(owls)}`);
});
