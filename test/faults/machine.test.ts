import { execFileSync, spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { event, startServer, until } from "../support/server.ts";
import { troubledServer } from "./troubled-server.ts";

const APPLY = "/internal/v1/seasons/arena/scores:apply";
const PLAYERS = 200;
const round = (more = {}) => Array.from({ length: PLAYERS }, (_, p) => event(`p${p}`, 1, more));
const scores = async (server, board = "arena") => (await server.entries(board)).map((entry) => entry.score);
const all = (score) => Array(PLAYERS).fill(score);
const hasPrlimit = spawnSync("prlimit", ["--version"]).status === 0;

test.skipIf(!hasPrlimit).each([1, 3])(
  "files that cannot grow refuse writes, and with room each counts once (%i partitions)",
  async (partitions) => {
    const server = await startServer();
    const limitFiles = (bytes) => execFileSync("prlimit", [`--pid=${server.child.pid}`, `--fsize=${bytes}:`]);
    await server.board("arena", { operator: "sum", partitions });
    limitFiles(2 ** 20);
    const rounds: unknown[] = [];
    let answer;
    do {
      rounds.push(round());
      answer = await server.call("POST", APPLY, { events: rounds.at(-1) });
    } while (answer.status === 200 && rounds.length < 100);
    expect([answer.status, answer.body.code]).toEqual([503, "unavailable"]);
    expect(answer.body.detail).toMatch(/database/);
    const meanwhile = await scores(server);
    expect(meanwhile.length).toBe(PLAYERS);
    expect(Math.min(...meanwhile)).toBe(rounds.length - 1);

    limitFiles("unlimited");
    await server.apply("arena", rounds.flat());
    expect(await scores(server)).toEqual(all(rounds.length));
    await server.stop();
    expect(await scores(await startServer({ data: server.data }))).toEqual(all(rounds.length));
  },
);

test.each(["engine", "http"])(
  "a crash of the %s thread ends the process, and a restart has every answered write",
  async (crash) => {
    const server = await troubledServer();
    const rounds: unknown[] = [];
    do {
      if (rounds.push(round()) === 5) server.cause({ crash });
    } while (await server.apply("arena", rounds.at(-1)).catch(() => false));
    expect(await server.exited).toEqual([1, null]);
    expect(server.output()).toContain(`planted in the ${crash} thread`);

    const restarted = await startServer({ data: server.data });
    expect([all(rounds.length - 1), all(rounds.length)]).toContainEqual(await scores(restarted));
    for (const events of rounds) await restarted.apply("arena", events);
    expect(await scores(restarted)).toEqual(all(rounds.length));
  },
);

test("a clock that jumps both ways loses nothing, repeats nothing, and never takes a version back", async () => {
  const server = await troubledServer();
  const DAY = 86_400_000;
  const rounds: unknown[] = [];
  const versions: number[] = [];
  for (const clockShiftMs of [0, 400 * DAY, 0, -400 * DAY, 0]) {
    server.cause({ clockShiftMs });
    if (clockShiftMs < 0) {
      const { body } = await server.call("POST", APPLY, event("p0", 1));
      expect(body).toMatchObject({ code: "invalid_event", detail: expect.stringContaining("completed_at") });
    }
    rounds.push(round({ completed_at: new Date(Date.now() + Math.min(0, clockShiftMs)).toISOString() }));
    versions.push((await server.apply("arena", rounds.at(-1)))[0].leaderboard_version);
    await server.apply("arena", rounds.flat());
    expect(await scores(server)).toEqual(all(rounds.length));
  }
  expect(versions).toEqual(versions.map((_, i) => versions[0] + i));
  const first = await server.entries("arena.1", `&version=${versions[0]}`);
  expect(first.map((entry) => entry.score)).toEqual(all(1));
  await server.ok("POST", "/admin/v1/seasons/arena.1/close", { grace_seconds: 0 });
  await until("the freeze", async () => (await server.ok("GET", "/admin/v1/seasons/arena.1")).status === "FROZEN", 10);
  await server.stop();
  expect(await scores(await startServer({ data: server.data }), "arena.1")).toEqual(all(rounds.length));
});
