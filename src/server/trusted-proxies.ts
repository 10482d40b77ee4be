import proxyAddr from "@fastify/proxy-addr";
import { type AddressReader, socketAddress } from "../http/transport/node-transport.ts";

/** Whose `X-Forwarded-For` to believe: how many proxies every request passes, or their addresses and ranges. */
export type TrustedProxies = number | readonly string[];

const REMEMBERED_ADDRESSES = 10_000;

/** Finds a request's sender: the nearest address on its way that is not a trusted proxy's. Throws on a bad range. */
export function addressReader(proxies?: TrustedProxies): AddressReader {
  if (proxies === undefined) return socketAddress;
  const trusts = typeof proxies === "number" ? (_: string, hop: number) => hop < proxies : within(proxies);
  return (message) => withoutPort(proxyAddr(message, trusts) ?? "");
}

/** Verdicts are remembered, since parsing an address costs a good part of a small read. */
function within(ranges: readonly string[]): (address: string | undefined, hop: number) => boolean {
  const covers = proxyAddr.compile([...ranges]);
  const verdicts = new Map<string, boolean>();
  return (address = "", hop) => {
    let verdict = verdicts.get(address);
    if (verdict === undefined) {
      if (verdicts.size >= REMEMBERED_ADDRESSES) verdicts.clear();
      verdict = covers(withoutPort(address), hop);
      verdicts.set(address, verdict);
    }
    return verdict;
  };
}

/** Azure's Application Gateway adds the sender's port, which would give each connection a limit of its own. */
function withoutPort(address: string): string {
  const match = /^([\d.]+):\d+$|^\[(.+)\]:\d+$/.exec(address);
  return match ? (match[1] ?? match[2]) : address;
}
