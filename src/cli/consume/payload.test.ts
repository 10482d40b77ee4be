import { expect, test } from "vitest";
import { eventsOf, readPayload } from "./payload.ts";

test.each([
  ['{"a":1}', [{ a: 1 }]],
  ['\ufeff {"a":"é"} ', [{ a: "é" }]],
  ["[1,2]", [[1, 2]]],
  ['\ufeff{ "events" : [ {"a":"]"} , [2] ] }\n', [{ a: "]" }, [2]]],
  ['{"events":[ ]}', []],
  ['{"events":[{"a":1}],"events":[{"b":2}]}', [{ b: 2 }]],
  ['{"events":[{"a":1}],"\\u0065vents":[{"b":2}]}', [{ b: 2 }]],
  ['{"events":"[","events":[{"events":3}]}', [{ events: 3 }]],
])("the bytes that are sent for %j are its events and nothing else", (message, events) => {
  const payload = readPayload(Buffer.from(message));
  expect(JSON.parse(`[${Buffer.from(payload.json)}]`)).toEqual(events);
  expect([payload.count, eventsOf(payload)]).toEqual([events.length, events]);
});

test("a message that is too deep to write again is a fault of its own", () => {
  const message = `{"events":[],"events":${"[".repeat(100_000)}${"]".repeat(100_000)}}`;
  expect(readPayload(Buffer.from(message)).faults).toMatchObject([{ detail: "the message is nested too deeply" }]);
});
