/** Keeps webhooks from reaching the server's own machine and network. The ranges are IANA's special-purpose ones. */
import type { LookupAddress } from "node:dns";
import { BlockList, isIP, type LookupFunction } from "node:net";

const SPECIAL_IPV4 = subnets("ipv4", [
  "0.0.0.0/8",
  "10.0.0.0/8",
  "100.64.0.0/10",
  "127.0.0.0/8",
  "169.254.0.0/16",
  "172.16.0.0/12",
  "192.0.0.0/24",
  "192.0.2.0/24",
  "192.88.99.0/24",
  "192.168.0.0/16",
  "198.18.0.0/15",
  "198.51.100.0/24",
  "203.0.113.0/24",
  "224.0.0.0/3",
]);
/** Loopback, link-local, unique local and the forms that map an IPv4 address all lie outside it. */
const GLOBAL_IPV6 = subnets("ipv6", ["2000::/3"]);
/** Teredo and 6to4, which can wrap a private IPv4 address, and the ranges for documentation. */
const SPECIAL_IPV6 = subnets("ipv6", ["2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20"]);

export const NOT_PUBLIC = "its address is not public, and the server was not started with --allow-private-webhooks";

export type Resolver = (hostname: string) => Promise<LookupAddress[]>;

export function isPublicAddress(address: string): boolean {
  if (isIP(address) === 4) return !SPECIAL_IPV4.check(address, "ipv4");
  return GLOBAL_IPV6.check(address, "ipv6") && !SPECIAL_IPV6.check(address, "ipv6");
}

/** Whether a URL is seen to be private without a DNS lookup. A socket does not look up a host that is an address already. */
export function namesPrivateHost({ hostname }: URL): boolean {
  const host = hostname.replace(/^\[|\]$/g, "");
  return isIP(host) === 0 ? /(^|\.)localhost\.?$/.test(host) : !isPublicAddress(host);
}

/** A socket's lookup. It connects to the very addresses that were checked, so a second DNS answer cannot rebind it. */
export function publicLookup(resolve: Resolver): LookupFunction {
  return (hostname, options, callback) => {
    resolve(hostname).then(
      (addresses) => {
        if (!addresses.every(({ address }) => isPublicAddress(address))) callback(new Error(NOT_PUBLIC), []);
        else if (options.all) callback(null, addresses);
        else callback(null, addresses[0].address, addresses[0].family);
      },
      (error) => callback(error, []),
    );
  };
}

function subnets(family: "ipv4" | "ipv6", ranges: readonly string[]): BlockList {
  const list = new BlockList();
  for (const [network, bits] of ranges.map((range) => range.split("/"))) list.addSubnet(network, Number(bits), family);
  return list;
}
