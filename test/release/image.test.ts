// The Dockerfile without Docker: each stage is a clean folder that stands for its root, and this Node for the base image.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { freePort } from "../support/free-port.ts";
import { captures } from "../support/samples.ts";
import { scratch, until } from "../support/server.ts";
import { ROOT, run, USER_ENV } from "../support/shell.ts";

const read = (name: string) => readFileSync(join(ROOT, name), "utf8");

async function buildImage() {
  const context = scratch();
  for (const path of captures(read(".dockerignore"), /^!(.*)$/gm))
    cpSync(join(ROOT, path), join(context, path), { recursive: true });
  const stages = new Map<string, string>();
  const image = { root: "", folder: "", env: {}, ENTRYPOINT: [], CMD: [], HEALTHCHECK: [] };
  const rooted = (text: string) => text.replace(/(?<=^|[ =])\//g, `${image.root}/`);

  for (const [, instruction, rest] of read("Dockerfile")
    .replaceAll("\\\n", "")
    .matchAll(/^([A-Z]+) (.*)$/gm)) {
    const words = rest.split(" ");
    if (instruction === "FROM") {
      image.root = scratch();
      stages.set(words.at(-1)!, image.root);
      mkdirSync(rooted("/usr/local/bin"), { recursive: true });
    } else if (instruction === "WORKDIR") {
      image.folder = rooted(rest);
      mkdirSync(image.folder);
    } else if (instruction === "COPY") {
      const from = words[0].startsWith("--from=") ? stages.get(words.shift()!.slice("--from=".length))! : context;
      const to = words.pop()!;
      for (const path of words) await run(image.folder, ["cp", "-a", `${from}/${path}`, to]);
    } else if (instruction === "RUN") {
      // There is no user `node` here.
      await run(image.folder, ["sh", "-ec", rooted(rest).replace("-o node -g node ", "")], {
        npm_config_prefer_offline: "true",
        npm_config_audit: "false",
      });
    } else if (instruction === "ENV") {
      Object.assign(image.env, Object.fromEntries(words.map((word) => rooted(word).split("="))));
    } else if (instruction in image) {
      image[instruction] = JSON.parse(rest.slice(rest.indexOf("[")));
    } else {
      expect(["USER", "VOLUME", "EXPOSE"]).toContain(instruction);
    }
  }
  return image;
}

test("the image's steps build, its entry point serves and stops cleanly, and its health check tells which", async () => {
  const { root, folder, ENTRYPOINT, CMD, HEALTHCHECK, ...image } = await buildImage();
  const address = { RANKLEDGER_HOST: "127.0.0.1", RANKLEDGER_PORT: `${await freePort()}` };
  const env = { ...USER_ENV, ...image.env, ...address, PATH: join(root, "usr/local/bin") + delimiter + USER_ENV.PATH };
  const [program, ...words] = [...ENTRYPOINT, ...CMD];
  const child = spawn(program, words, { cwd: folder, env, stdio: "ignore" });
  onTestFinished(() => void child.kill("SIGKILL"));
  await until("the health check", () => run(folder, HEALTHCHECK, env).then(() => true));

  const rankledger = (line: string) => run(folder, [...ENTRYPOINT, ...line.split(" ")], env);
  await rankledger("boards create arena");
  await rankledger("submit arena ana 900");
  expect(JSON.parse(await rankledger("rank arena ana --json"))).toMatchObject({ rank: 1, score: 900 });
  expect(await (await fetch(`http://127.0.0.1:${address.RANKLEDGER_PORT}`)).text()).toContain("/assets/");
  expect(readFileSync(join(root, "data/admin.key"), "utf8")).not.toBe("");

  child.kill("SIGTERM");
  expect(await once(child, "exit")).toEqual([0, null]);
  await expect(run(folder, HEALTHCHECK, env)).rejects.toThrow();
});
