// Plain HTTP against a real server, as a user's own code would send it.
import { beforeAll, expect } from "vitest";
import { ADMIN_KEY, event as eventNow, startServer } from "./server.ts";

export const at = (minute) => new Date(Date.UTC(2025, 0, 1, 0, minute)).toISOString();

/** Starts a server for this test file. Requests carry the admin key unless `key` says otherwise; null sends none. */
export function useApi() {
  let server;
  let serial = 0;
  beforeAll(async () => {
    server = await startServer();
  });

  function open(method, path, body?, key: string | null = ADMIN_KEY, headers = {}) {
    const raw = body === undefined || typeof body === "string" || body instanceof Uint8Array;
    return fetch(server.url + path, {
      method,
      headers: key === null ? headers : { authorization: `Bearer ${key}`, ...headers },
      body: raw ? body : JSON.stringify(body),
    });
  }

  async function send(...request: Parameters<typeof open>) {
    const response = await open(...request);
    const text = await response.text();
    const json = /[/+]json/.test(response.headers.get("content-type") ?? "") && text ? JSON.parse(text) : undefined;
    return { status: response.status, headers: response.headers, text, json };
  }

  async function ok(...request: Parameters<typeof open>) {
    const { status, text, json } = await send(...request);
    expect(status, text).toBeLessThan(300);
    return json;
  }

  const event = (player, score, more = {}) => eventNow(player, score, { completed_at: at(0), ...more });

  /** A new board with these players' scores, and short ways to use it. */
  async function board(settings = {}, scores = {}) {
    const name = `board-${++serial}`;
    await ok("PUT", `/admin/v1/boards/${name}`, settings);
    const applyPath = `/internal/v1/seasons/${name}/scores:apply`;
    const write = (...events) => ok("POST", applyPath, { events }).then(({ results }) => results);
    const initial = Object.entries(scores).map(([player, score]) => event(player, score));
    if (initial.length > 0) await write(...initial);
    const path = `/v1/seasons/${name}.1`;
    const read = (rest, key?, body?) => ok(body ? "POST" : "GET", path + rest, body, key);
    return { name, path, applyPath, write, read };
  }

  return {
    open,
    send,
    ok,
    event,
    board,
    server: () => server,
    /** The status and code of a refusal. */
    refusal: (...request: Parameters<typeof open>) => send(...request).then(({ status, json }) => [status, json?.code]),
    key: (roles, boards?) => ok("POST", "/admin/v1/keys", { name: `key-${++serial}`, roles, boards }),
    playerToken: async (player, body = {}, key?) =>
      (await ok("POST", `/internal/v1/players/${player}/tokens`, body, key)).token,
    profile: (player, profile) => ok("PUT", `/internal/v1/players/${player}/profile`, profile),
  };
}
