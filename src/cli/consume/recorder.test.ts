import { expect, test } from "vitest";
import { Client } from "../../client/index.ts";
import { SetupError } from "./broker.ts";
import { readPayload } from "./payload.ts";
import { Recorder } from "./recorder.ts";

const APPLIED = { status: "applied" };
const rejected = (code) => ({ status: "rejected", code, detail: code });

/** Sends a message for each id to a server that answers as `reply` says, and gives each message's code. */
async function codesOf(ids: string[], reply: (ids: string[]) => Response | object[]) {
  async function fetch(request: Request) {
    const answer = reply(((await request.json()) as any).events.map((event) => event.player_id));
    return answer instanceof Response ? answer : Response.json({ results: answer });
  }
  const recorder = new Recorder(new Client({ url: "http://127.0.0.1:1", fetch, retries: 0 }), "arena", () => {});
  const payloads = ids.map((player_id) => readPayload(Buffer.from(JSON.stringify({ player_id }))));
  await recorder.record(payloads, (attempt) => attempt());
  return payloads.map(({ faults }) => faults?.[0].code);
}

test("a proxy's limit on bodies refuses only the message that is too large by itself", async () => {
  const reply = (ids) => (ids.join("").length > 3 ? new Response("", { status: 413 }) : ids.map(() => APPLIED));
  expect(await codesOf(["a", "b", "long", "c", "d"], reply)).toEqual([
    undefined,
    undefined,
    "too_large",
    undefined,
    undefined,
  ]);
});

test("a message is not refused for a limit that it met only with others", async () => {
  const opensTwo = (ids) => ids.map((id, i) => (i < 2 && id !== "x" ? APPLIED : rejected("wrong_season")));
  expect(await codesOf([..."abcx"], opensTwo)).toEqual([undefined, undefined, undefined, "wrong_season"]);
  const readsOne = (ids) => ids.map(() => (ids.length > 1 ? rejected("too_large") : APPLIED));
  expect(await codesOf([..."abc"], readsOne)).toEqual([undefined, undefined, undefined]);
});

test.each([
  ["another service's 200", () => Response.json({ ok: true }), false],
  ["a proxy's 400", () => new Response("no", { status: 400 }), false],
  ["a 500", () => Response.json(rejected("internal"), { status: 500 }), false],
  ["an event's temporary refusal", () => [rejected("unavailable")], false],
  ["a revoked key", () => Response.json(rejected("unauthorized"), { status: 401 }), true],
])("%s is no message's fault", async (_, reply, endsTheCommand) => {
  const error = await codesOf(["a"], reply).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(Error);
  expect(error instanceof SetupError).toBe(endsTheCommand);
});
