// What the command line assumes of shells, Kubernetes and load balancers.
import { expect, test } from "vitest";
import { event, startServer } from "../support/server.ts";

test("the variables that Kubernetes sets for a Service are not taken for ports", async () => {
  const link = "tcp://10.96.0.7:7700";
  const server = await startServer({ env: { RANKLEDGER_PEER_PORT: link, RANKLEDGER_PORT: link } });
  // With no --port, the variable is read. The command then stops at another mistake, before it listens.
  const { stderr } = await server.cli("serve", "--jwt-issuer", "fleet");
  expect(stderr).toContain("go together");
  await expect(startServer({ env: { RANKLEDGER_PEER_PORT: "http" } })).rejects.toThrow("whole number");
});

test("an idle connection outlasts Google's 600 seconds, unless told otherwise", async () => {
  const hint = async (args) => (await fetch(`${(await startServer({ args })).url}/healthz`)).headers.get("keep-alive");
  expect([await hint([]), await hint(["--keep-alive-seconds", "5"])]).toEqual(["timeout=620", "timeout=5"]);
  await expect(startServer({ args: ["--trust-proxy", "nginx"] })).rejects.toThrow("invalid IP address: nginx");
});

test("an argument that starts with a minus and a digit is not a flag", async () => {
  const server = await startServer();
  await server.board("cols", { columns: [{ name: "par" }, { name: "time", decimals: 1 }] });
  await server.apply("cols", [event("-7f", [0, 0])]);
  const run = (line) => server.cli(...line.split(" "));
  for (const line of ["submit cols a -3,72 --event-id e", "submit cols -1b -- -4,1:21.5"]) {
    expect(await run(line)).toMatchObject({ status: 0, stderr: "" });
  }
  const { entries } = JSON.parse((await run("ranks cols -7f a -1b --json")).stdout);
  expect(entries.map(({ score }) => score.join())).toEqual(["0,0", "-3,72", "-4,81.5"]);
  expect((await run("submit cols a -3,72 --evnt-id e")).stderr).toContain("unknown option '--evnt-id'");
});
