import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { MARKED_LINES } from "../../src/contract/end-line.ts";
import { useCli } from "../support/cli.ts";

const { cli, ok, client, file } = useCli();

async function listen(answer) {
  const server = createServer(answer);
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { server, url: `http://127.0.0.1:${(server.address() as any).port}` };
}

/** The commands that a message names, after checking that each exists. */
async function commandsIn(message) {
  const commands = [...message.matchAll(/`rankledger ([a-z ]+[a-z])/g)].map(([, command]) => command);
  for (const command of commands) expect(await ok(`${command} --help`)).toContain(`Usage: rankledger ${command} `);
  return commands;
}

test.each([
  ["ends early", (response) => response.end("1\n"), "cut off"],
  ["loses its connection", (response) => response.write("1\n", () => response.socket.end()), "only part"],
])("a download that %s does not advise starting a server", async (_, cut, cause) => {
  const { url } = await listen((_, response) => cut(response.setHeader("content-type", MARKED_LINES)));
  const { status, stderr } = await cli("export any --format jsonl --url", url);
  expect([status, stderr]).toEqual([1, expect.stringContaining(cause)]);
  expect(stderr).not.toContain("start a server");
});

test("an address where nothing listens does", async () => {
  const { server, url } = await listen(() => {});
  await once(server.close(), "close");
  expect(await commandsIn((await cli("status --url", url)).stderr)).toEqual(["serve"]);
});

test("a refusal names commands that exist, and --from next only where it can help", async () => {
  await client().putBoard("laps");
  await client().submit("laps", { player_id: "ana", score: 1 });
  const advised = async (line) => commandsIn((await cli(line)).stderr);
  expect(await advised("top missing")).toEqual(["boards list", "boards create"]);
  expect(await advised("boards delete laps")).toEqual(["boards delete"]);
  expect(await advised("boards update laps --order asc")).toEqual(["boards update"]);
  const applied = await cli("boards apply", file("boards.json", '{"boards": {"laps": {"order": "asc"}}}'));
  expect(applied.stderr).toContain("cannot change; --from next waits");

  const locked = JSON.stringify({ code: "rules_locked", detail: "laps.2 has scores already" });
  const { url } = await listen((_, response) => response.writeHead(409).end(locked));
  for (const line of ["seasons close laps", "boards update laps --order asc --from next"])
    expect((await cli(`${line} --url`, url)).stderr).toBe("error: laps.2 has scores already\n");
});
