import fc from "fast-check";
import { expect, test } from "vitest";
import { packValues, unpackRows } from "./packed-values.ts";

const columns = ["integer", "text", "bytes"];
const row = fc.tuple(fc.option(fc.maxSafeInteger()), fc.string({ unit: "binary" }), fc.uint8Array().map(Buffer.from));
const pack = (rows) => packValues(new Uint8Array(0), rows.flat());

test("rows come back as they were packed", () => {
  const property = fc.property(fc.array(row), (rows) => {
    expect(unpackRows(pack(rows), columns)).toEqual(rows);
  });
  fc.assert(property, { seed: 1 });
});

test("damaged bytes are refused, or read as exactly the rows that they spell", () => {
  const rows = fc.array(fc.tuple(fc.option(fc.nat()), fc.uint8Array()), { minLength: 1, maxLength: 3 });
  const property = fc.property(rows, fc.nat(), fc.nat(255), fc.nat(3), (made, at, byte, cut) => {
    const whole = pack(made);
    whole[at % whole.length] = byte;
    const bytes = whole.subarray(0, whole.length - cut);
    const read = unpackRows(bytes, ["integer", "bytes"]);
    return read === undefined || pack(read).equals(bytes);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
