// Each URL is given to the real psql and to the store. Both must reach the same server in the same way, or both fail.
import { execFile, execFileSync } from "node:child_process";
import { chownSync, copyFileSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { PostgresDatabase } from "../../src/store/postgres/postgres-database.ts";
import { parseUrl } from "../../src/store/postgres/url.ts";
import { query } from "../../src/store/sql/database.ts";
import { freePort } from "../support/free-port.ts";
import { owner, Postgres, scratchFolder, sql } from "../support/postgres.ts";

const WHERE = `SELECT concat_ws(' ', current_setting('port'), current_user, CASE WHEN ssl THEN 'tls' ELSE 'plain' END)
  FROM pg_stat_ssl WHERE pid = pg_backend_pid()`;
const MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
const ACCESS = `hostnossl all tls_only all reject
hostssl all plain_only all reject
hostssl all certified all cert
host all secretive all scram-sha-256
host all all all trust
host replication all all trust
`;

const folder = scratchFolder();
const file = (name: string) => join(folder, name);
let primary: Postgres;
let standby: Postgres;
let plain: Postgres;
let nowhere: number;

function certify(name: string, subject: string, ...more: string[]) {
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", `${name}.key`];
  const args = ["req", "-x509", ...key, "-out", `${name}.crt`, "-subj", `/CN=${subject}`, ...more];
  execFileSync("openssl", args, { cwd: folder, stdio: "ignore" });
}

beforeAll(async () => {
  const signed = ["-CA", "root.crt", "-CAkey", "root.key"];
  certify("root", "root");
  certify("other", "other");
  certify("server", "127.0.0.1", ...signed);
  certify("client", "certified", ...signed);
  const lock = ["pkey", "-in", "client.key", "-aes128", "-passout", "pass:word", "-out", "locked.key"];
  execFileSync("openssl", lock, { cwd: folder });
  writeFileSync(file("hba.conf"), ACCESS);
  for (const name of readdirSync(folder).filter((name) => name.startsWith("server")))
    if (owner) chownSync(file(name), owner.uid, owner.gid);
  const files = { ssl_cert: "server.crt", ssl_key: "server.key", ssl_ca: "root.crt", hba: "hba.conf" };
  const settings = Object.entries(files).map(([setting, name]) => `${setting}_file = '${file(name)}'`);
  [primary, plain] = await Promise.all([Postgres.start("ssl = on", ...settings), Postgres.start()]);
  const users = ["tls_only", "plain_only", "certified", "secretive PASSWORD 'p@ss+/:,'"];
  await sql(primary.url, users.map((user) => `CREATE USER ${user}`).join(";"));
  standby = await primary.synchronousStandby();
  nowhere = await freePort();
});
afterEach(() => void vi.unstubAllEnvs());
afterAll(async () => {
  await Promise.all([primary.remove(), plain.remove()]);
  rmSync(folder, { recursive: true });
});

const urlOf = (ports: number[], parameters = "", user = "postgres", host = "127.0.0.1") =>
  `postgres://${user}@${ports.map((port) => `${host}:${port}`)}/postgres?${parameters}`;
const whereIs = async (database: PostgresDatabase) => (await database.read(query(WHERE)))[0][0] as string;

async function ours(url: string, readOnly = true) {
  const database = new PostgresDatabase(url, readOnly);
  return whereIs(database).finally(() => database.close());
}

/** Gives what both did with each URL. */
async function compare(urls: string[]) {
  const outcomes: string[] = [];
  for (const url of urls) {
    const psql = promisify(execFile)("psql", ["-XwAt", "-c", WHERE, url]).then(({ stdout }) => stdout.trim());
    const [theirs, mine] = await Promise.all([psql, ours(url)].map((outcome) => outcome.catch(() => "fails")));
    expect(mine, url).toBe(theirs);
    outcomes.push(theirs.split(" ").at(-1)!);
  }
  return outcomes.join(" ");
}

const inEachMode = (port: number, more = "", user?: string, host?: string) =>
  compare(MODES.map((mode) => urlOf([port], `sslmode=${mode}${more}`, user, host)));

test("each sslmode, with each kind of server and root certificate", async () => {
  const [root, other] = ["root", "other"].map((name) => `&sslrootcert=${file(`${name}.crt`)}`);
  expect(await inEachMode(primary.port)).toBe("plain plain tls tls fails fails");
  expect(await inEachMode(primary.port, root)).toBe("plain plain tls tls tls tls");
  expect(await inEachMode(primary.port, root, "postgres", "localhost")).toBe("plain plain tls tls tls fails");
  expect(await inEachMode(primary.port, other)).toBe("plain plain plain fails fails fails");
  expect(await inEachMode(primary.port, root, "tls_only")).toBe("fails tls tls tls tls tls");
  expect(await inEachMode(primary.port, root, "plain_only")).toBe("plain plain plain fails fails fails");
  expect(await inEachMode(plain.port, root)).toBe("plain plain plain fails fails fails");
});

test("client certificates, passwords, channel binding and mistakes", async () => {
  const on = (parameters: string, user?: string) => urlOf([primary.port], parameters, user);
  const certified = (key: string) => on(`sslmode=require&sslcert=${file("client.crt")}&sslkey=${key}`, "certified");
  const secretive = `secretive:${encodeURIComponent("p@ss+/:,")}`;
  const working = [
    ...["", "ssl=true", `sslmode=require&sslrootcert=${file("absent")}`].map((parameters) => on(parameters)),
    ...[file("client.key"), `${file("locked.key")}&sslpassword=word`].map(certified),
    on("channel_binding=require", secretive),
    on("user=secretive&password=p%40ss+/:,"),
  ];
  expect(await compare(working)).toMatch(/^(tls ?)+$/);
  const failing = [
    ...["sslmode=no-verify", "sslmod=require", "sslmode", "channel_binding=require", "port=1,2"].map((p) => on(p)),
    on("sslmode=require", "certified"),
    certified(`${file("locked.key")}&sslpassword=wrong`),
    on("channel_binding=require&sslmode=disable", secretive),
  ];
  expect(await compare(failing)).toMatch(/^(fails ?)+$/);
  await expect(ours(on("sslmode=verify-full"))).rejects.toThrow(/root\.crt, which does not exist/);
  await expect(ours(on("sslrootcert=system"))).rejects.toThrow(/self-signed/);
  await expect(ours(on("sslmod=require"))).rejects.toThrow(/"sslmod"/);
});

test("variables and the home folder fill in what the URL leaves out", async () => {
  const urls = ["", "sslmode=require", "sslmode=disable"].map((parameters) => urlOf([primary.port], parameters));
  vi.stubEnv("PGSSLMODE", "verify-full");
  vi.stubEnv("HOME", folder);
  expect(await compare(urls)).toBe("fails tls plain");
  mkdirSync(file(".postgresql"));
  copyFileSync(file("root.crt"), file(".postgresql/root.crt"));
  expect(await compare(urls)).toBe("tls tls plain");
  vi.stubEnv("PGSSLROOTCERT", file("other.crt"));
  expect(await compare(urls)).toBe("fails fails plain");
});

test("several hosts, with each target_session_attrs", async () => {
  const targets = ["any", "read-write", "read-only", "primary", "standby", "prefer-standby"];
  const under = (...ports: number[]) =>
    compare(targets.map((target) => urlOf(ports, `target_session_attrs=${target}`)));
  expect(await under(nowhere, standby.port, primary.port)).not.toContain("fails");
  expect(await under(primary.port, standby.port)).not.toContain("fails");
  expect(await under(nowhere, primary.port)).toBe("tls tls fails tls fails tls");
  const silent = await primary.link();
  silent.cut();
  const urls = [
    `postgres:///postgres?user=postgres&host=127.0.0.1,localhost&port=${nowhere},${primary.port}`,
    urlOf([silent.port, primary.port], "connect_timeout=2"),
    urlOf([plain.port, primary.port], "", "tls_only"),
    urlOf([plain.port, primary.port], "sslmode=require"),
  ];
  expect(await compare(urls)).toBe("tls tls fails fails");
  expect(parseUrl("postgres://[::1]:1,%2Frun,b/db").servers).toEqual([
    { host: "::1", port: 1 },
    { host: "/run", port: 5432 },
    { host: "b", port: 5432 },
  ]);
});

test("a writer passes over a standby, follows a failover, and stays when the first host comes back", async () => {
  expect(await ours(urlOf([standby.port, primary.port]), false)).toBe(`${primary.port} postgres tls`);
  const database = new PostgresDatabase(urlOf([primary.port, standby.port]), false);
  expect(await whereIs(database)).toBe(`${primary.port} postgres tls`);
  await primary.kill();
  await expect.poll(() => whereIs(database).catch(String)).toMatch(/ECONNREFUSED.*is not read-write/);
  await standby.promote();
  expect(await whereIs(database)).toBe(`${standby.port} postgres tls`);
  await primary.start();
  const places = await Promise.all(Array.from({ length: 6 }, () => whereIs(database)));
  expect(new Set(places)).toEqual(new Set([`${standby.port} postgres tls`]));
  await database.close();
});
