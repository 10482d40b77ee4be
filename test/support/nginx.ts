import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { afterAll } from "vitest";
import { freePort } from "./free-port.ts";
import { scratch, until } from "./server.ts";

const stops: (() => Promise<unknown>)[] = [];
afterAll(() => Promise.all(stops.splice(0).map((stop) => stop())));

/**
 * Starts a real nginx on loopback in front of `upstream`, and stops it when the test file ends. It has nginx's own
 * defaults: HTTP/1.0 to the upstream, buffered answers, bodies up to 1 MB and header lines up to 8 KB.
 * `directives` go beside `proxy_pass`.
 */
export async function startNginx(upstream: string, directives = "") {
  const port = await freePort();
  const folder = scratch();
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((use) => `${use}_temp_path ${use};`);
  // One process, with no workers, can use the scratch folder whoever runs the tests.
  const config = `daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
    http {
      access_log off; ${temporary.join(" ")}
      server { listen 127.0.0.1:${port}; location / { proxy_pass ${upstream}; ${directives} } }
    }`;
  writeFileSync(join(folder, "nginx.conf"), config);
  const env = { ...process.env, PATH: `${process.env.PATH}${delimiter}/usr/sbin` };
  const child = spawn("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], { env });
  let errors = "";
  child.stderr.on("data", (chunk) => {
    errors += chunk;
  });
  await once(child, "spawn");
  const exited = once(child, "close");
  const stop = () => {
    child.kill("SIGKILL");
    return exited;
  };
  stops.push(stop);
  const url = `http://127.0.0.1:${port}`;
  await until("nginx", () => child.exitCode !== null || fetch(`${url}/healthz`).then((answer) => answer.blob()));
  if (child.exitCode !== null) throw new Error(`nginx ended: ${errors}`);
  return { url, port, errors: () => errors, stop };
}
