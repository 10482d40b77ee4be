import fc from "fast-check";
import { expect, test } from "vitest";
import { EventBatch, packEvents } from "./event-batch.ts";
import { packOutcomes, unpackOutcomes } from "./outcome-batch.ts";

const text = fc.string({ unit: fc.constantFrom(",", '"', '""', ',"",', "\\", "}", "a", "é", "🎮") });
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined });
const event = fc.record({
  playerId: text,
  eventId: text,
  score: fc.oneof(fc.double({ noNaN: true }), text, fc.array(fc.oneof(fc.integer(), text))),
  completedAt: fc.maxSafeInteger(),
  extras: maybe(
    fc.record({
      matchId: maybe(text),
      scoreVersion: maybe(fc.maxSafeNat()),
      ruleset: maybe(text),
      segments: maybe(fc.dictionary(fc.constantFrom("clan", "region"), fc.option(text))),
      metadata: maybe(text),
    }),
  ),
});

test("events come out of a batch as they went in, with their extras as a row stores them", () => {
  const property = fc.property(fc.array(event), (events: any[]) => {
    const list = new EventBatch(structuredClone(packEvents(events))).all();
    const expected = events.map((one) => ({ ...one, extrasJson: JSON.stringify(one.extras) }));
    expect([...list]).toEqual(expected);
    const odd = [...events.keys()].filter((i) => i % 2 === 1);
    expect(list.pick(odd).playerIds()).toEqual(odd.map((i) => events[i].playerId));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("outcomes come out of a batch as they went in", () => {
  const columns = [{ name: "score", order: "desc", decimals: 0 }];
  const outcome = fc.oneof(
    fc.record({ status: fc.constant("rejected"), code: fc.constant("conflict"), detail: text }),
    fc.record({
      status: fc.constantFrom("applied", "stale", "duplicate"),
      season: fc.record({ seasonId: fc.constantFrom("a.1", "b.1"), columns: fc.constantFrom(columns, []) }),
      version: fc.maxSafeNat(),
      score: maybe(fc.array(fc.maxSafeInteger(), { minLength: 1, maxLength: 5 })),
      rank: maybe(fc.integer({ min: 1 })),
      banned: fc.boolean(),
    }),
  );
  const property = fc.property(fc.array(fc.array(outcome)), (results: any[]) => {
    const [failure, ...rest] = unpackOutcomes(packOutcomes([{ code: "queue_full", detail: "full" }, ...results]));
    expect(failure).toMatchObject({ code: "queue_full", message: "full" });
    expect(rest).toEqual(results);
  });
  fc.assert(property, { seed: 1 });
});
