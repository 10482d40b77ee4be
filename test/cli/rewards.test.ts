import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Client } from "../../dist/client/index.js";
import { OPERATIONS } from "../../dist/contract/operations.js";
import { startReceiver } from "../support/receiver.ts";
import { adjustment } from "../support/revisions.ts";
import { admin, parseLines } from "../support/seasons.ts";
import { ADMIN_KEY, event, scratch, startServer, until } from "../support/server.ts";

const args = ["--allow-private-webhooks"];

async function run(server, words) {
  const { status, stdout, stderr } = await server.cli(...words.split(" "));
  expect(status, stderr).toBe(0);
  return stdout;
}

test("a season is paid, corrected, told of and erased from", async () => {
  let server = await startServer({ args });
  const receiver = await startReceiver();
  const { id, secret } = JSON.parse(await run(server, `webhooks create ${receiver.url} --json`));
  const brackets = [
    { name: "gold", max_rank: 1 },
    { name: "silver", top_percent: 50 },
  ];
  await server.board("arena", { brackets });
  await server.apply("arena", [event("cheat", 99), event("ana-forgotten", 9), event("bob", 7), event("cy", 4)]);
  await until("the leader", () => receiver.posts.length === 1);
  await run(server, "seasons close arena.1 --grace-seconds 0");
  await until("the freeze", () => receiver.posts.length === 2);
  expect(await server.cli("rewards", "list", "arena.1", "1")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("has not been approved"),
  });
  await run(server, "seasons approve arena.1 1");
  const payouts = join(scratch(), "payouts.csv");
  await run(server, `rewards list arena.1 1 --output ${payouts}`);
  expect(readFileSync(payouts, "utf8")).toMatch(/cheat.*gold\s+.*ana-forgotten.*silver\s*$/);
  expect(await run(server, "rewards show arena.1 1 ana-forgotten")).toContain("silver");

  await server.ok("POST", "/internal/v1/seasons/arena.1/adjustments", adjustment("ban", "cheat"));
  await run(server, "seasons snapshot arena.1");
  expect(parseLines(await run(server, "rewards diff arena.1 1 2 --json"))).toEqual([
    { player_id: "ana-forgotten", old_bracket: "silver", new_bracket: "gold", old_rank: 2, new_rank: 1 },
    { player_id: "bob", old_bracket: null, new_bracket: "silver", old_rank: 3, new_rank: 2 },
    { player_id: "cheat", old_bracket: "gold", new_bracket: null, old_rank: 1, new_rank: null },
  ]);
  await until("every notice", () => receiver.posts.length === 5);
  expect(
    receiver
      .verified(secret)
      .map(({ type }) => type)
      .sort(),
  ).toEqual(["leader.changed", "leader.changed", "season.final", "season.frozen", "season.revised"]);
  expect(await run(server, `webhooks deliveries ${id}`)).toContain("delivered");

  expect(JSON.parse(await run(server, "players erase ana-forgotten --yes --json"))).toEqual({
    erased: true,
    seasons: 1,
  });
  const { snapshots } = await server.ok("GET", admin("arena.1"));
  await server.stop();
  const files = readdirSync(server.data, { recursive: true }).map((name) => join(server.data, `${name}`));
  const stored = files.filter((file) => statSync(file).isFile()).map((file) => readFileSync(file, "latin1"));
  expect(stored.join()).toContain("cheat");
  expect([...stored, server.output()].some((text) => text.includes("forgotten"))).toBe(false);

  server = await startServer({ data: server.data, args });
  expect((await server.ok("GET", admin("arena.1"))).snapshots).toEqual(snapshots);
  await run(server, "verify arena.1");
  const rewards = parseLines(await run(server, "rewards list arena.1 1 --json"));
  expect(rewards.map(({ player_id }) => player_id)).toEqual(["cheat", null]);
  await run(server, `webhooks delete ${id}`);
  expect(JSON.parse(await run(server, "webhooks list --json"))).toEqual({ webhooks: [] });
}, 90_000);

test("prizes are listed, claimed, corrected and restored", async () => {
  const server = await startServer();
  await run(server, "boards create cup --prizes 9007199254740991,4 --auto-approve --grace-seconds 0");
  await server.apply("cup", [event("ana", 9), event("bo", 9), event("cy", 1)]);
  await server.ok("POST", admin("cup.1", "/close"), {});
  await until("the approval", async () => (await server.ok("GET", admin("cup.1"))).status === "FINAL");
  expect(await run(server, "rewards list cup.1 1")).toBe(
    "rank,player_id,score,bracket,amount\n1,ana,9,,4503599627370498\n1,bo,9,,4503599627370497\n",
  );
  expect(await run(server, "rewards claim cup.1 ana --claim-id first")).toMatch(/claimed.*4503599627370498/s);
  await run(server, "seasons snapshot cup.1 --prizes 6,4,1");
  expect(await run(server, "rewards diff cup.1 1 2")).toMatch(/new_rank,old_amount,new_amount\n.*\ncy,,,3,3,0,1\n$/s);
  await until("the approval", async () => (await server.ok("GET", admin("cup.1"))).snapshots[1].approved);

  const [file, data] = [join(scratch(), "rankledger.backup"), scratch()];
  await run(server, `backup ${file}`);
  await run(server, `restore ${file} --data ${data}`);
  const client = new Client({ url: (await startServer({ data })).url, key: ADMIN_KEY });
  const params = { season: "cup.1", player: "ana" };
  await expect(client.call("claimReward", { params, body: { claim_id: "second" } })).rejects.toMatchObject({
    code: "already_claimed",
  });
  for (const [name, request, expected] of [
    ["claimReward", { params, body: { claim_id: "first" } }, { status: "duplicate", revision: 1 }],
    ["listClaims", { params, query: { differing: true } }, { claims: [{ player_id: "ana", new_amount: 5 }] }],
    ["listPlayerRewards", { params }, { rewards: [{ claimed: true }] }],
  ] as const) {
    const answer = await client.call(name, request);
    expect(answer).toMatchObject(expected);
    expect(OPERATIONS[name].response.parse(answer)).toEqual(answer);
  }
}, 90_000);

test("by default a receiver on loopback is refused", async () => {
  const [server, receiver] = [await startServer(), await startReceiver()];
  expect(await server.cli("webhooks", "create", receiver.url)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("--allow-private-webhooks"),
  });
});
