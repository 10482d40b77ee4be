// A webhook receiver on loopback, which keeps what it is sent.
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { onTestFinished } from "vitest";

export async function startReceiver(answer = (response: ServerResponse): unknown => response.end()) {
  const posts: { path: string; headers: any; body: string }[] = [];
  const server = createServer(async (request, response) => {
    posts.push({ path: request.url!, headers: request.headers, body: await text(request) });
    receiver.answer(response);
  });
  server.on("connection", () => receiver.connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const receiver = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/hook`,
    connections: 0,
    posts,
    answer,
    payloads: () => posts.map(({ body }) => JSON.parse(body)),
    /** Throws unless the signature is right and fresh by the real clock. */
    verified: (secret): any[] => posts.map(({ body, headers }) => new Webhook(secret).verify(body, headers)),
  };
  return receiver;
}
