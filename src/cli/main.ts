#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command } from "commander";
import { printable } from "./terminal.ts";

const { version, description } = createRequire(import.meta.url)("../../package.json") as Record<string, string>;

const program = new Command("rankledger")
  .description(description)
  .version(version)
  .enablePositionalOptions()
  .showHelpAfterError("(add --help for usage)");

// A reader such as `head` has what it wanted.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code === "EPIPE") process.exit();
  fail(error);
});

function fail(error: unknown): never {
  process.stderr.write(`error: ${printable(error instanceof Error ? error.message : String(error))}\n`);
  process.exit(1);
}

await program.parseAsync().catch(fail);
