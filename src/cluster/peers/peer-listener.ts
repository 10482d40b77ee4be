import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import type { Tickets } from "./envelope.ts";
import { type PeerMessage, type PeerReply, TICKET_HEADER } from "./messages.ts";
import { bodyOf, IDLE_CONNECTION_MS } from "./peer.ts";

export interface PeerListener {
  readonly url: string;
  /** Settles once the requests under way are answered. */
  close(): Promise<void>;
}

/** Takes requests from other nodes, and from nobody else. */
export async function listenForPeers(
  address: { readonly host: string; readonly port: number },
  tickets: Tickets,
  answer: (request: PeerMessage) => Promise<PeerReply>,
): Promise<PeerListener> {
  const serve = async (incoming: IncomingMessage, response: ServerResponse): Promise<void> => {
    const { [TICKET_HEADER]: ticket, "content-length": length } = incoming.headers;
    const envelope = tickets.redeem(`${ticket}`, Number(length));
    if (!envelope) return void response.writeHead(401, { connection: "close" }).end();
    const request = JSON.parse(envelope.open("request", await bodyOf(incoming)).toString()) as PeerMessage;
    const reply = envelope.seal("answer", Buffer.from(JSON.stringify(await answer(request))));
    response.shouldKeepAlive = server.listening;
    response.end(reply);
  };
  const server = createServer((incoming, response) => void serve(incoming, response).catch(() => response.destroy()));
  // The sender closes an idle connection first, so that it never sends on one that is being closed.
  server.keepAliveTimeout = 2 * IDLE_CONNECTION_MS;
  await once(server.listen(address), "listening").catch((cause: Error) => {
    throw new Error(`cannot listen for other nodes (see --peer-host and --peer-port): ${cause.message}`, { cause });
  });
  const host = isIPv6(address.host) ? `[${address.host}]` : address.host;
  return {
    url: `http://${host}:${(server.address() as AddressInfo).port}`,
    close: () => new Promise((resolve) => server.close(() => resolve())),
  };
}
