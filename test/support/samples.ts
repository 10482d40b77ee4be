// The code samples of the README and the docs. test/examples.test.ts fails on any that no test runs.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { ADMIN_KEY, BIN, scratch } from "./server.ts";
import { ROOT, run } from "./shell.ts";

export const captures = (text: string, pattern: RegExp) => Array.from(text.matchAll(pattern), (match) => match[1]);

const docs = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
export const PAGES = ["README.md", "CHANGELOG.md", ...docs.map((name) => `docs/${name}`)];

/** The blocks of a Markdown text, in order. An indented one is shell, and a drawing is not a sample. */
export function blocksIn(markdown: string) {
  const pattern = /^( *)```(\S*)\n(.*?)^ *```|(?<=\n\n)((?: {4}[^\n]*\n)+)/gms;
  return Array.from(markdown.matchAll(pattern), ([, indent = "    ", language = "sh", fenced, indented]) => ({
    language,
    code: (fenced ?? indented).replace(new RegExp(`^${indent}`, "gm"), ""),
  })).filter(({ code }) => !/[─-╿]/.test(code));
}

export const blocksOf = (page: string) => blocksIn(readFileSync(join(ROOT, page), "utf8"));

/**
 * A page's samples in one language, or only those with a certain start. A test that calls this, with literal arguments,
 * takes on running them, and test/examples.test.ts leaves them to it.
 */
export function samples(page: string, language: string, start = "") {
  const found = blocksOf(page).filter((block) => block.language === language && block.code.startsWith(start));
  expect(found.length, `${language} in ${page}`).toBeGreaterThan(0);
  return found.map(({ code }) => code);
}

/** `serve` runs until it is ready, on a free port of loopback. `npx` finds the same command. */
const COMMANDS = `
  cli() { "$NODE" --liftoff-only "$BIN" "$@"; }
  npx() { "$@"; }
  rankledger() {
    [ "$1" = serve ] || { cli "$@"; return; }
    "$NODE" "$BIN" "$@" --host 127.0.0.1 --port 0 >serve.log 2>&1 &
    until grep -qs "rankledger is at" serve.log; do kill -0 $! || { cat serve.log; return 1; }; sleep 0.05; done
    kill -9 $!
    rm serve.log
  }
`;

interface ScriptOptions {
  readonly folder?: string;
  readonly env?: object;
  /** What stands for a sample's addresses, paths and placeholders. */
  readonly replace?: Record<string, string>;
}

export const envFor = (url: string) => ({ RANKLEDGER_URL: url, RANKLEDGER_KEY: ADMIN_KEY, FORCE_COLOR: "0" });

/** Runs shell samples in order against a server. A line that starts with `# ` is what must be printed. */
export async function runScripts(
  url: string,
  scripts: string[],
  { folder = scratch(), env, replace = {} }: ScriptOptions = {},
) {
  for (const written of scripts) {
    const script = Object.entries(replace).reduce((text, [from, to]) => text.replaceAll(from, to), written);
    const unreplaced = Object.keys(replace).reduce((text, from) => text.replaceAll(from, ""), written);
    // Only what the test has set up may be reached or written to.
    expect(unreplaced, "give this sample a replacement for its address or path").not.toMatch(
      /[ =]"?(\w+:\/\/|\/(var|etc|srv|mnt)\/)/,
    );
    const printed = await run(folder, ["bash", "-o", "pipefail", "-ec", COMMANDS + script], {
      ...envFor(url),
      NODE: process.execPath,
      BIN,
      ...env,
    });
    for (const promised of captures(script, /^# (.*)$/gm)) expect(printed).toContain(promised);
    expect(printed).not.toContain('"rejected"');
  }
}

/** The comment after a printing statement is a line that must be printed. */
export function expectPrinted(program: string, printed: string) {
  const promised = captures(program, /(?:console\.log|Console\.WriteLine)\(.*; \/\/ (.*)$/gm);
  expect(printed.split("\n")).toEqual(expect.arrayContaining(promised));
}
