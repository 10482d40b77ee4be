// The samples of the docs that need another program. See examples.test.ts for the rest.
import { chownSync, copyFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { eventually, openPage } from "./support/browser.ts";
import { compileClient, compileProgram } from "./support/csharp.ts";
import { freePort } from "./support/free-port.ts";
import { startNginx } from "./support/nginx.ts";
import { owner, Postgres, scratchFolder, sql } from "./support/postgres.ts";
import { startRedis } from "./support/redis.ts";
import { envFor, expectPrinted, runScripts, samples } from "./support/samples.ts";
import { ADMIN_KEY, event, scratch, startServer, type TestServer } from "./support/server.ts";
import { ROOT, run } from "./support/shell.ts";

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
  await server.board("arena", { public: true });
});

test("the C# samples compile, run, and print what they say", async () => {
  const folder = scratch();
  await compileClient(folder);
  for (const program of samples("docs/csharp.md", "csharp")) {
    writeFileSync(join(folder, "Program.cs"), program);
    expectPrinted(program, await run(folder, await compileProgram(folder, "Program.cs"), envFor(server.url)));
  }
});

test("the steps for leaving Redis run", async () => {
  const redis = await startRedis();
  onTestFinished(redis.stop);
  await redis.client.zadd("scores", 900, "ana", 750, "bo");
  const replace = { "redis://localhost:6379": redis.url, "--replace": "--replace --once" };
  await runScripts(server.url, samples("docs/leaving-redis.md", "sh"), { replace });
  expect(await server.entries("arena")).toContainEqual(expect.objectContaining({ player_id: "bo", score: 750 }));
});

test("the commands that start a node on PostgreSQL start one, and the SQL runs on its database", async () => {
  const folder = scratchFolder();
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [key, certificate] = ["server.key", "server.crt"].map((name) => join(folder, name));
  const subject = "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1";
  await run(
    folder,
    `openssl req -x509 -newkey rsa:2048 -nodes -keyout server.key -out server.crt ${subject}`.split(" "),
  );
  if (owner) chownSync(key, owner.uid, owner.gid);
  const postgres = await Postgres.start("ssl = on", `ssl_key_file = '${key}'`, `ssl_cert_file = '${certificate}'`);
  onTestFinished(() => postgres.remove());
  const url = await postgres.createDatabase();
  const replace = {
    "postgres://rankledger@db/rankledger": url,
    "postgres://rankledger@db1,db2:5433/rankledger": url.replace("@", `@127.0.0.1:${await freePort()},`),
    "/etc/rankledger/ca.pem": certificate,
    "…": ADMIN_KEY,
    7710: `${await freePort()}`,
  };
  const scripts = [...samples("docs/cluster.md", "text"), ...samples("docs/postgresql.md", "text")];
  await runScripts(server.url, scripts, { replace, env: { RANKLEDGER_ADMIN_KEY: ADMIN_KEY } });
  for (const statements of samples("docs/cluster.md", "sql")) await sql(url, statements);
  // A writer with the flag does not join one without.
  await sql(url, "DELETE FROM rankledger_nodes");
  await runScripts(server.url, samples("docs/copies.md", "text"), {
    replace,
    env: { RANKLEDGER_ADMIN_KEY: ADMIN_KEY },
  });
});

test("nginx takes the settings shown", async () => {
  for (const location of samples("docs/proxies.md", "nginx")) {
    const [, directives] = /^location \/ \{\s*proxy_pass http:\/\/127\.0\.0\.1:7700;(.*)\}\n$/s.exec(location)!;
    const nginx = await startNginx(server.url, directives);
    expect((await fetch(`${nginx.url}/v1/seasons/arena/leaderboard/top`)).status).toBe(200);
  }
});

test("Prometheus takes the settings shown, with the alert rules", async () => {
  const folder = scratch();
  copyFileSync(join(ROOT, "ops/alerts.yml"), join(folder, "alerts.yml"));
  writeFileSync(join(folder, "rankledger.key"), ADMIN_KEY);
  for (const yaml of samples("docs/operating.md", "yaml")) {
    writeFileSync(join(folder, "prometheus.yml"), yaml.replace("/etc/prometheus", folder));
    expect(await run(folder, ["promtool", "check", "config", "prometheus.yml"])).toMatch(/SUCCESS: \d+ rules found/);
  }
});

test("the frame shows the board, and the API's reference shows within its content security policy", async () => {
  await server.apply("arena", [event("framed", 1)]);
  const page = await openPage(server, "/docs", { failures: /404/ });
  expect(await page.locator("nav").evaluate((nav) => getComputedStyle(nav).position)).toBe("fixed");
  await page.goto("/healthz");
  for (const html of samples("docs/console.md", "html")) {
    await page.setContent(html.replace("https://ranks.example.com", server.url));
    await eventually(() => page.frameLocator("iframe").locator("body").innerText()).toContain("framed");
  }
});
