#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command } from "commander";
import { adviceFor } from "./advice.ts";
import { examplesText } from "./command.ts";
import { addBoardCommands } from "./commands/boards.ts";
import { addCorrectionCommands } from "./commands/corrections.ts";
import { addGroupCommands } from "./commands/groups.ts";
import { addOperatingCommands } from "./commands/operating.ts";
import { addPlayerCommands } from "./commands/players.ts";
import { addRepairCommand } from "./commands/repair.ts";
import { addScoreCommands } from "./commands/scores.ts";
import { addSeasonCommands } from "./commands/seasons.ts";
import { addTransferCommands } from "./commands/transfers.ts";
import { addConsumeCommand } from "./consume/command.ts";
import { addServeCommands } from "./serve.ts";
import { tell } from "./terminal/terminal.ts";

const { version, description } = createRequire(import.meta.url)("../../package.json") as Record<string, string>;

const program = new Command("rankledger")
  .description(description)
  .version(version)
  .enablePositionalOptions()
  .showHelpAfterError("(add --help for usage)")
  .configureHelp({ subcommandTerm: (command) => command.name() })
  .addHelpText("after", examplesText(["serve", "boards create arena", "submit arena ana 900", "top arena"]));

addServeCommands(program.commandsGroup("Running:"));
addRepairCommand(program);
addBoardCommands(program.commandsGroup("Boards and players:"));
addPlayerCommands(program);
addScoreCommands(program.commandsGroup("Scores and ranks:"));
addGroupCommands(program);
addTransferCommands(program.commandsGroup("Data in and out:"));
addConsumeCommand(program);
addCorrectionCommands(program.commandsGroup("Corrections:"));
addSeasonCommands(program.commandsGroup("Seasons and proof:"));
addOperatingCommands(program.commandsGroup("Operating:"));

// A closed pipe is no failure: a reader such as `head` has what it wanted.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code === "EPIPE") process.exit();
  fail(error);
});
// An import goes on when stderr is closed, and its exit code still reports the outcome.
process.stderr.on("error", () => {});

let running = program;
program.hook("preAction", (_, command) => {
  running = command;
});

function fail(error: unknown): never {
  const advice = adviceFor(error, running);
  tell(`error: ${error instanceof Error ? error.message : error}${advice ? ` (${advice})` : ""}`);
  process.exit(1);
}

await program.parseAsync().catch(fail);
