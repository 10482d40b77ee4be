// A comment after `console.log(…);` in a page, or a line that starts with `# ` in a script, is what must be printed.
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ADMIN_KEY, scratch, startServer } from "./support/server.ts";
import { ROOT, run } from "./support/shell.ts";

const captures = (text: string, pattern: RegExp) => Array.from(text.matchAll(pattern), (match) => match[1]);

/** A user's project, with the package and Node's types installed. */
function project() {
  const folder = scratch();
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(ROOT, join(folder, "node_modules/rankledger"), "junction");
  symlinkSync(join(ROOT, "node_modules/@types"), join(folder, "node_modules/@types"), "junction");
  return folder;
}

test.each(["README.md", "docs/sdk.md", "docs/recipes.md"])(
  "the examples in %s compile, run, and print what they say",
  async (page) => {
    const text = readFileSync(join(ROOT, page), "utf8");
    const programs = captures(text, /```ts\n(.*?)```/gs);
    const scripts = captures(text, /```sh\n(.*?)```/gs).filter((script) => script.startsWith("curl"));
    expect(programs.length + scripts.length).toBeGreaterThan(0);
    const folder = project();
    const env = { RANKLEDGER_URL: (await startServer()).url, RANKLEDGER_KEY: ADMIN_KEY };

    for (const script of scripts) {
      const printed = await run(folder, ["sh", "-ec", script], env);
      for (const promised of captures(script, /^# (.*)$/gm)) expect(printed).toContain(promised);
      expect(printed).not.toContain("rejected");
    }

    if (programs.length === 0) return;
    for (const [i, program] of programs.entries()) writeFileSync(join(folder, `${i}.mts`), program);
    const compilerOptions = { strict: true, module: "NodeNext", types: ["node"], skipLibCheck: true };
    writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }));
    await run(folder, [process.execPath, join(ROOT, "node_modules/typescript/bin/tsc")]);
    for (const [i, program] of programs.entries()) {
      const printed = await run(folder, [process.execPath, `${i}.mjs`], { ...env, FORCE_COLOR: "0" });
      expect(printed.split("\n")).toEqual(expect.arrayContaining(captures(program, /console\.log\(.*; \/\/ (.*)$/gm)));
    }
  },
);
