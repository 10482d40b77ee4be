/** What a user at a prompt can do about an error. The server's own message speaks of routes, not of commands. */
import type { Command } from "commander";
import { RankledgerError } from "../client/index.ts";

/** The system's errors for a connection that was never made. */
const UNREACHABLE = [
  "ECONNREFUSED",
  "ENOTFOUND",
  "EAI_AGAIN",
  "EHOSTUNREACH",
  "ENETUNREACH",
  "UND_ERR_CONNECT_TIMEOUT",
];

/** `command` is the one that failed. */
export function adviceFor(error: unknown, command: Command): string | undefined {
  if (!(error instanceof RankledgerError)) return undefined;
  switch (error.code) {
    case "network":
      return isUnreachable(error) ? "start a server with `rankledger serve`, or name one with --url" : undefined;
    case "unauthorized":
      return "pass --api-key or set RANKLEDGER_KEY; for a local server, name its folder with --data";
    case "board_not_found":
      return "see `rankledger boards list`, or create it with `rankledger boards create`";
    case "rules_locked":
      return canWait(command) ? `to wait for the next season, add --from next to \`${nameOf(command)}\`` : undefined;
    case "confirmation_required":
      return "give the board's name again, as in `rankledger boards delete <board> --confirm <board>`";
    default:
      return undefined;
  }
}

/** A server that broke off an answer is running, so only a connection that was never made counts. */
function isUnreachable(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return UNREACHABLE.includes((error as NodeJS.ErrnoException).code ?? "") || isUnreachable(error.cause);
}

/** Whether the command takes `--from next`, and was run without it. */
function canWait(command: Command): boolean {
  return command.options.some(({ flags }) => flags === "--from <next>") && command.opts().from === undefined;
}

function nameOf(command: Command): string {
  return command.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();
}
