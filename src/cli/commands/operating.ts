import type { Command } from "commander";
import type { Status } from "../../contract/api/status.ts";
import { addOperation, show } from "../command.ts";
import { BOARDS, choice, list, number, PAGE, required, text } from "../fields.ts";
import { addBackupCommands } from "./backups.ts";
import { addWebhooks } from "./webhooks.ts";

const LIFETIME = number("how long it lasts (an hour)");

export function addOperatingCommands(program: Command): void {
  addKeys(program.command("keys").description("Create, list and revoke API keys"));
  addTokens(program.command("tokens").description("Mint short-lived tokens for players and matches"));
  addWebhooks(program.command("webhooks").description("Have signed notices posted to a URL"));
  addJobs(program.command("jobs").description("Look at bulk actions, verifications and rebuilds"));
  addOperation(program, {
    usage: "status",
    summary: "Show the server's load, freshness and memory",
    operation: "status",
    query: { limit: number("how many seasons to show") },
    finish: async (status, run) => show(run, run.isJson ? status : withHolderTables(status)),
  });
  addBackupCommands(program);
}

/** Under `--copies`: a table of the nodes, and one of the large seasons' partitions. */
function withHolderTables({ copies, ...status }: Status): object {
  if (!copies) return status;
  const nodes = copies.nodes.map((node) => ({ ...node, share: `${Math.round(node.share * 100)}%` }));
  const partitions = copies.seasons.flatMap(({ season_id, partitions }) =>
    partitions.map(({ short, ...held }) => ({ season_id, ...held, copies: short ? "SHORT" : "ok" })),
  );
  return { ...status, copies: copies.wanted, nodes, partitions };
}

function addKeys(keys: Command): void {
  addOperation(keys, {
    usage: "create <name>",
    summary: "Create a key; its secret is shown only once",
    examples: ["keys create match-server --roles write", "keys create support --roles read,moderate --boards 'eu-*'"],
    operation: "createKey",
    body: {
      name: text("name", "the ledger records this as the writer or author"),
      roles: required(list("role", "read, write, moderate, monitor, rewards or admin")),
      boards: BOARDS,
    },
  });
  addOperation(keys, { usage: "list", summary: "List keys, without their secrets", operation: "listKeys" });
  addOperation(keys, { usage: "revoke <id>", summary: "Revoke a key", operation: "revokeKey" });
  addOperation(keys, { usage: "whoami", summary: "Show the name and roles of the key in use", operation: "whoami" });
}

function addTokens(tokens: Command): void {
  addOperation(tokens, {
    usage: "player <player>",
    summary: "Mint a token with which one player's game reads rankings",
    operation: "mintPlayerToken",
    body: { boards: BOARDS, ttl_seconds: LIFETIME },
  });
  addOperation(tokens, {
    usage: "match <match_id> <player_ids...>",
    summary: "Mint a token that can write only one match's results",
    examples: ["tokens match m-7 ana bo --boards arena"],
    operation: "mintMatchToken",
    body: {
      match_id: text("id", "the match"),
      player_ids: text("id", "its players"),
      boards: required(BOARDS),
      ttl_seconds: LIFETIME,
    },
  });
}

function addJobs(jobs: Command): void {
  addOperation(jobs, {
    usage: "list",
    summary: "List jobs, newest first",
    operation: "listJobs",
    query: {
      season: text("season", "only this season's"),
      state: choice(["running", "done", "failed"], "only these"),
      ...PAGE,
    },
    columns: ["job_id", "kind", "season_id", "state", "progress", "author", "started_at", "error"],
  });
  addOperation(jobs, { usage: "show <id>", summary: "Show a job's progress and result", operation: "getJob" });
}
