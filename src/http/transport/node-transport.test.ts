import { once } from "node:events";
import { createServer, request } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { scriptedApp } from "../../../test/support/scripted-gateway.ts";
import { nodeListener } from "./node-transport.ts";

const headers = { authorization: "Bearer admin" };

async function served() {
  const scripted = scriptedApp();
  const server = createServer(nodeListener(scripted.app));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { ...scripted, port, url: `http://127.0.0.1:${port}` };
}

function endlessDownload(gateway) {
  const source = { stopped: false };
  gateway.stream = async function* () {
    try {
      for (;;) yield "{}\n".repeat(10_000);
    } finally {
      source.stopped = true;
    }
  };
  return source;
}

test("a request may name a whole URL, and an id keeps its colons and slashes", async () => {
  const { port, setScore } = await served();
  setScore("steam:é/1", 40);
  const path = "http://elsewhere/v1/seasons/arena/players/steam:%C3%A9%2F1/rank";
  const [answer] = await once(request({ host: "127.0.0.1", port, path }).end(), "response");
  expect(JSON.parse(await text(answer))).toMatchObject({ rank: 1, player_id: "steam:é/1" });
});

test("a client that leaves a download stops its source", async () => {
  const { url, gateway } = await served();
  const source = endlessDownload(gateway);
  const reader = (await fetch(`${url}/admin/v1/backup`, { headers })).body!.getReader();
  await reader.read();
  expect(source.stopped).toBe(false);
  await reader.cancel();
  await vi.waitUntil(() => source.stopped, { timeout: 10_000 });
});

test("HEAD gives a stream's headers and ends it", async () => {
  const { url, listeners } = await served();
  const response = await fetch(`${url}/v1/seasons/arena/leaderboard/top/live`, { method: "HEAD" });
  expect([response.headers.get("content-type"), await response.text()]).toEqual(["text/event-stream", ""]);
  await vi.waitUntil(() => listeners.size === 0, { timeout: 10_000 });
});

test("a download whose source fails does not look whole", async () => {
  const { url, gateway } = await served();
  gateway.stream = async function* () {
    yield "{}\n";
    throw new Error("the disk failed");
  };
  await expect(fetch(`${url}/admin/v1/backup`, { headers }).then((response) => response.text())).rejects.toThrow();
});

test("a client that knows only HTTP/1.0 gets no chunks, and a reset if the source fails", async () => {
  const { port, gateway } = await served();
  const socket = connect(port, "127.0.0.1");
  gateway.stream = async function* () {
    yield "{}\n";
    await vi.waitUntil(() => received.endsWith("\r\n\r\n{}\n"), { timeout: 10_000 });
    throw new Error("the disk failed");
  };
  let received = "";
  socket.on("data", (chunk) => (received += chunk));
  socket.write("GET /admin/v1/backup HTTP/1.0\r\nauthorization: Bearer admin\r\n\r\n");
  await expect(once(socket, "end")).rejects.toThrow("ECONNRESET");
  expect(received).not.toContain("chunked");
});

test("a refused upload is told why, and then cut off", async () => {
  const { port } = await served();
  const socket = connect(port, "127.0.0.1");
  socket.write("POST /internal/v1/scores:apply HTTP/1.1\r\nhost: x\r\ncontent-length: 1000000000\r\n\r\n{");
  expect(await text(socket)).toMatch(/^HTTP\/1.1 401 .*needs a key/s);
});
