import { describe, expect, test } from "vitest";
import { startReceiver } from "../../../test/support/receiver.ts";
import { isPublicAddress, NOT_PUBLIC, namesPrivateHost, publicLookup } from "./addresses.ts";
import { post } from "./post.ts";

const secret = `whsec_${Buffer.alloc(32, 7).toString("base64")}`;
const message = (url) => ({ url, secret, id: "msg_1", sentAt: Date.now(), body: '{"who":"Zoë"}' });
const options = (more = {}) => ({
  allowPrivate: true,
  timeoutMs: 10_000,
  stopping: new AbortController().signal,
  ...more,
});

describe("the address guard, which opens no socket", () => {
  test.each(
    `0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 127.255.0.9 169.254.1.1 172.16.0.1 172.31.255.255 192.168.1.1 224.0.0.1
     255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fd00::1 ff02::1 ::ffff:127.0.0.1 ::ffff:a00:1 ::127.0.0.1
     64:ff9b::a00:1 2002:a00:1:: 2001::1 nonsense`.split(/\s+/),
  )("%s is not public", (address) => expect(isPublicAddress(address)).toBe(false));

  test.each(["11.0.0.1", "172.15.255.255", "172.32.0.0", "100.128.0.0", "2600::1", "2a00::1"])(
    "%s is public",
    (address) => expect(isPublicAddress(address)).toBe(true),
  );

  test.each(["2130706433", "0x7f.1", "127.1", "[::ffff:127.0.0.1]", "[::1]", "LOCALHOST.", "a.localhost"])(
    "the host %s is private however it is spelt",
    (host) => expect(namesPrivateHost(new URL(`http://${host}/`))).toBe(true),
  );

  test("a name is left to the lookup, which hands on only what it checked", async () => {
    expect(namesPrivateHost(new URL("https://hooks.example/"))).toBe(false);
    const look = (addresses, all) =>
      new Promise((resolve) =>
        publicLookup(async () => addresses.map((address) => ({ address, family: 4 })))(
          "hooks.example",
          { all },
          (error, found) => resolve(error?.message ?? found),
        ),
      );
    expect(await look(["11.0.0.1"], false)).toBe("11.0.0.1");
    expect(await look(["11.0.0.1"], true)).toEqual([{ address: "11.0.0.1", family: 4 }]);
    expect(await look(["11.0.0.1", "10.0.0.1"], true)).toBe(NOT_PUBLIC);
  });
});

describe("posting", () => {
  test("signs so that the standard's library verifies it", async () => {
    const receiver = await startReceiver();
    await post(message(receiver.url), options());
    expect(receiver.verified(secret)).toEqual([{ who: "Zoë" }]);
  });

  test("does not connect to loopback unless allowed, by address or by a name that resolves to it", async () => {
    const receiver = await startReceiver();
    const guarded = options({ allowPrivate: false });
    await expect(post(message(receiver.url), guarded)).rejects.toThrow(NOT_PUBLIC);
    const named = message(receiver.url.replace("127.0.0.1", "receiver.test"));
    await expect(post(named, guarded, async () => [{ address: "127.0.0.1", family: 4 }])).rejects.toThrow(NOT_PUBLIC);
    expect(receiver.connections).toBe(0);
  });

  test("takes a redirect for a failure", async () => {
    const receiver = await startReceiver((response) => response.writeHead(307, { location: "/moved" }).end());
    await expect(post(message(receiver.url), options())).rejects.toThrow("HTTP 307");
    expect(receiver.posts.map(({ path }) => path)).toEqual(["/hook"]);
  });

  test("gives up on a receiver that does not answer, and does not wait for a body", async () => {
    const receiver = await startReceiver(() => {});
    await expect(post(message(receiver.url), options({ timeoutMs: 50 }))).rejects.toThrow("no answer within");
    receiver.answer = (response) => response.write("and so on");
    await expect(post(message(receiver.url), options())).resolves.toBeUndefined();
  });
});
