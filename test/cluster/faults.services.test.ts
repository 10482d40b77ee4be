// Three real nodes under load, with one fault after another. Each test leaves three healthy nodes for the next.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { applyPath, firstSeasonOf, insist, startNode, topPath, untilBalanced, writerOf } from "../support/cluster.ts";
import { Postgres, sql, untilRow } from "../support/postgres.ts";
import { event, until } from "../support/server.ts";
import { Traffic } from "../support/traffic.ts";

/** While the table `gate` has a row, an insert into its stream waits: before it is made, or once COMMIT was sent. */
const GATE = `CREATE TABLE gate (stream bigint, moment text);
  CREATE FUNCTION wait_at_gate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    WHILE EXISTS (SELECT FROM gate WHERE stream = NEW.stream AND moment = lower(TG_WHEN)) LOOP
      PERFORM pg_sleep(0.02);
    END LOOP;
    RETURN NEW;
  END $$;
  CREATE TRIGGER before BEFORE INSERT ON rankledger_ledger FOR EACH ROW EXECUTE FUNCTION wait_at_gate();
  CREATE CONSTRAINT TRIGGER after AFTER INSERT ON rankledger_ledger INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION wait_at_gate()`;

describe.each(["directly", "through PgBouncer"])("nodes that reach PostgreSQL %s", { timeout: 180_000 }, (way) => {
  let first: Postgres;
  let postgres: Postgres;
  /** The database's address, which a failover points elsewhere. */
  let address: Awaited<ReturnType<Postgres["link"]>>;
  let port: number;
  const nodes: Awaited<ReturnType<typeof newNode>>[] = [];

  async function newNode() {
    const link = await first.link(port);
    return { ...(await startNode(link.url)), link };
  }

  async function fillUp() {
    nodes.push(...(await Promise.all(Array.from({ length: 3 - nodes.length }, newNode))));
    await untilBalanced(postgres.url, nodes);
  }

  const untilDead = ({ id }) =>
    untilRow(
      postgres.url,
      `SELECT WHERE NOT EXISTS (SELECT FROM rankledger_nodes WHERE id = '${id}' AND expires_at > clock_timestamp())`,
    );

  async function kill(node) {
    await node.stop("SIGKILL");
    nodes.splice(nodes.indexOf(node), 1);
  }

  async function expectOutage(node, board) {
    const read = await until("a stale read", async () => {
      const top = await node.ok("GET", topPath(board));
      return top.stale && top;
    });
    expect(read.entries.length).toBeGreaterThan(0);
    const write = await node.call("POST", applyPath(board), event("nobody", 1));
    expect([write.status, write.headers.get("retry-after")]).toEqual([503, "1"]);
  }

  beforeAll(async () => {
    first = postgres = await Postgres.start();
    address = await first.link();
    port = way === "directly" ? address.port : (await first.pgBouncer(address.port)).port;
    await fillUp();
    await sql(postgres.url, GATE);
  });

  afterAll(async () => {
    await Promise.all(nodes.map((node) => node.stop()));
    await first.remove();
  });

  // A pooler changes nothing about some faults, so those run once.
  const direct = test.runIf(way === "directly");

  direct("a writer is killed", async () => {
    const traffic = await Traffic.start(nodes);
    await kill(await writerOf(postgres.url, nodes, traffic.whole));
    await traffic.flows();
    await fillUp();
    await traffic.check();
  });

  test("a writer is frozen past its lease, then woken", async () => {
    const traffic = await Traffic.start(nodes);
    const frozen = await writerOf(postgres.url, nodes, traffic.whole);
    frozen.child.kill("SIGSTOP");
    nodes.splice(nodes.indexOf(frozen), 1);
    try {
      await untilDead(frozen);
      await traffic.flows();
    } finally {
      nodes.push(frozen);
      frozen.child.kill("SIGCONT");
    }
    await untilBalanced(postgres.url, nodes);
    await traffic.check();
  });

  direct("a writer is cut off from the database: it serves stale ranks, and names nobody to the public", async () => {
    const traffic = await Traffic.start(nodes);
    const lost = await writerOf(postgres.url, nodes, traffic.whole);
    await insist(lost, "PUT", "/admin/v1/boards/open", { public: true });
    await insist(lost, "POST", applyPath("open"), event("ana", 1));
    const shown = async () => (await lost.call("GET", topPath("open"), undefined, null)).body.entries[0];
    await expect.poll(shown, { timeout: 30_000 }).toMatchObject({ rank: 1, player_id: "ana" });
    lost.link.cut();
    try {
      await expectOutage(lost, traffic.whole);
      await expect.poll(shown, { timeout: 30_000 }).toMatchObject({ rank: 1, player_id: null });
      await traffic.flows();
    } finally {
      lost.link.mend();
    }
    await untilBalanced(postgres.url, nodes);
    await traffic.check();
    expect((await lost.ok("GET", topPath(traffic.whole))).stale).toBe(false);
  });

  test("the database crashes and restarts, and the grace of a closing season starts over", async () => {
    const traffic = await Traffic.start(nodes);
    await insist(nodes[0], "PUT", "/admin/v1/boards/closing", {});
    await insist(nodes[0], "POST", "/admin/v1/seasons/closing.1/close", { grace_seconds: 3600 });
    await postgres.kill();
    await Promise.all(nodes.map((node) => expectOutage(node, traffic.split))).finally(() => postgres.start());
    const wasDownAt = Date.now();
    await traffic.check();
    const { grace_ends_at, ends_at } = await insist(nodes[1], "GET", "/admin/v1/seasons/closing.1");
    expect(Date.parse(grace_ends_at) - 3600_000).toBeGreaterThan((Date.parse(ends_at) + wasDownAt) / 2);
  });

  direct.each(["before", "after"])("a writer is killed just %s it swaps a manifest", async (moment) => {
    const traffic = await Traffic.start(nodes);
    await insist(nodes[0], "PUT", `/admin/v1/boards/${moment}`, { operator: "sum", partitions: 3 });
    for (const node of nodes) await insist(node, "GET", topPath(moment));
    await untilBalanced(postgres.url, nodes);
    const { stream } = await firstSeasonOf(postgres.url, moment);
    const writers = await Promise.all([0, 1, 2].map((partition) => writerOf(postgres.url, nodes, moment, partition)));
    await sql(postgres.url, `INSERT INTO gate VALUES (${stream}, '${moment}')`);
    const sent = event("ana", 7);
    const unanswered = nodes[0].call("POST", applyPath(moment), sent).catch(() => {});
    const { partition } = await untilRow(
      postgres.url,
      `SELECT (stream - ${stream + 1})::int AS partition FROM rankledger_ledger
        WHERE stream BETWEEN ${stream + 1} AND ${stream + 3}
          AND EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep')`,
    );
    await kill(writers[partition]);
    expect((await unanswered)?.status).not.toBe(200);
    expect((await nodes[0].ok("GET", topPath(moment))).entries).toEqual([]);
    await sql(postgres.url, "DELETE FROM gate");

    // Nothing more is sent to the board, so a commit that no manifest names has to be found by the successor.
    for (const node of nodes) await until("the score", async () => (await node.entries(moment))[0]?.score === 7);
    const again = await insist(nodes[0], "POST", applyPath(moment), sent);
    expect(again).toMatchObject({ status: "duplicate", score: 7, leaderboard_version: 1 });
    await fillUp();
    await traffic.check();
  });

  test("a synchronous standby is promoted", async () => {
    const standby = await postgres.synchronousStandby();
    const traffic = await Traffic.start(nodes);
    await postgres.kill();
    await standby.promote();
    postgres = standby;
    address.target = standby.port;
    address.mend();
    await traffic.check();
  });

  direct(
    "the database is restored to an earlier point: every node stops, also one that was away meanwhile",
    async () => {
      const traffic = await Traffic.start(nodes);
      await traffic.check();
      const earlier = await nodes[0].entries(traffic.whole);
      const restore = await postgres.copy();
      // A node that has seen nothing of what is lost has no reason to stop.
      for (const player of ["lost", "lost too"]) {
        await insist(nodes[0], "POST", applyPath(traffic.whole), event(player, 1));
        const shows = async (node) => (await node.entries(traffic.whole)).some((entry) => entry.player_id === player);
        for (const node of nodes) await until("the write", () => shows(node));
      }
      const away = nodes.pop()!;
      away.child.kill("SIGSTOP");
      await restore();
      const expectStop = async (node) => {
        await until("the node to stop", () => node.child.exitCode !== null);
        expect(await node.exited).toEqual([1, null]);
        expect(node.output()).toMatch(/the database lacks .* it was restored/);
      };
      await Promise.all(nodes.splice(0).map(expectStop));

      await fillUp();
      for (const node of nodes) expect(await node.entries(traffic.whole)).toEqual(earlier);
      // The new history overtakes the lost one, in the ledger and in the catalog.
      for (const player of ["x", "y", "z"]) await insist(nodes[0], "POST", applyPath(traffic.whole), event(player, 1));
      const later = await Traffic.start(nodes);
      away.child.kill("SIGCONT");
      await expectStop(away);
      await later.check();
    },
  );
});
