// The HTTP layer over a real index and a gateway that a test controls, for states that a healthy server never shows.
import { hash } from "node:crypto";
import { createApp } from "../../src/http/app.ts";
import { fetchHandler } from "../../src/http/transport/fetch-transport.ts";
import { IndexDriver, random, someRules } from "./index-driver.ts";

export function scriptedApp(options = {}) {
  const driver = new IndexDriver(someRules(0), random(1));
  const listeners = new Set<() => void>();
  const secret = new Uint8Array(32).fill(7);
  const stopping = new AbortController();
  const state = { freshnessSeconds: 0, reads: 0, writes: [] as any[], logged: [] as any[], observed: [] as any[] };
  const gateway: any = {
    read(_, query) {
      state.reads++;
      const version = driver.versions.length;
      const season = { seasonId: "arena.1", stream: 1, settings: { tiers: [] }, status: "OPEN", asOf: 0 };
      const view = driver.view(driver.versions.at(-1));
      return query({ ...season, version, tag: version, freshnessSeconds: state.freshnessSeconds, view });
    },
    async submit(writes, { writer }) {
      state.writes.push({ writer, writes });
      const season = { seasonId: "arena.1", columns: driver.rules.columns };
      return writes.map(({ events }) => events.map(() => ({ status: "applied", season, version: 1, score: [1] })));
    },
    watch(_, listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    keyByHash: (keyHash) => (keyHash === hash("sha256", "admin") ? { name: "admin", roles: ["admin"] } : undefined),
    profiles: () => undefined,
    displayRevision: () => 0,
    secret: () => secret,
    freshnessSeconds: () => state.freshnessSeconds,
    ready: () => true,
  };
  const app = createApp(gateway, {
    version: "0",
    metrics: async () => "",
    observe: (operation, status) => state.observed.push([operation, status]),
    log: (error) => state.logged.push(error),
    stopping: stopping.signal,
    ...options,
  });
  const setScore = (id, score) => {
    driver.commit([{ id, score: [score] }]);
    for (const listener of listeners) listener();
  };
  const send = async (path, key?, body?) =>
    fetchHandler(app)(
      new Request(`http://test${path}`, {
        method: body === undefined ? "GET" : "POST",
        headers: key ? { authorization: `Bearer ${key}` } : {},
        body: typeof body === "object" ? JSON.stringify(body) : body,
      }),
    );
  setScore("ana", 30);
  setScore("bo", 20);
  return { app, gateway, state, listeners, stopping, setScore, send };
}
