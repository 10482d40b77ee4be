import { expect, test } from "vitest";
import { addressReader } from "./trusted-proxies.ts";

test.each([
  [undefined, "10.0.0.1", "192.0.2.1", "10.0.0.1"],
  [["10.0.0.0/8"], "198.51.100.1", "192.0.2.1", "198.51.100.1"],
  [["10.0.0.0/8"], "10.0.0.1", undefined, "10.0.0.1"],
  [["10.0.0.0/8"], "::ffff:10.0.0.1", "192.0.2.1", "192.0.2.1"],
  [["10.0.0.0/8"], "10.0.0.1", "claimed, 192.0.2.1, 10.0.0.2:80", "192.0.2.1"],
  [["uniquelocal"], "fd00::1", "[2001:db8::1]:4711", "2001:db8::1"],
  [["loopback"], undefined, "192.0.2.1", ""],
  [2, "10.0.0.1", "claimed, 192.0.2.1:4711, 198.51.100.1", "192.0.2.1"],
])("trusting %j, a request from %s for %s was sent by %j", (proxies, remoteAddress, forwarded, sender) => {
  const message: any = { socket: { remoteAddress }, headers: { "x-forwarded-for": forwarded } };
  expect(addressReader(proxies)(message)).toBe(sender);
});
