import type { Command } from "commander";
import { DIFFERENCES_LAYOUT, rewardsLayout } from "../../files/formats/write-table.ts";
import { findShape } from "../board-lookup.ts";
import { addCommand, addOperation } from "../command.ts";
import { type ExportValues, exportLines, OUTPUT } from "../export.ts";
import { json, number, OWN_SEGMENT, PAGE, READ_REVISION, required, SEGMENT, text, time, toggle } from "../fields.ts";
import { followJob } from "../follow-job.ts";
import { PRIZES } from "./boards.ts";

const REVISION = number("a snapshot's revision");

export function addSeasonCommands(program: Command): void {
  addSeasons(program.command("seasons").description("List, close and approve seasons"));
  addRewards(program.command("rewards").description("List who is paid what, and claim it"));
  addOperation(program, {
    usage: "verify <season>",
    summary: "Replay a season's ledger and compare; exits 1 on any difference",
    examples: ["verify arena.1"],
    operation: "verifySeason",
    finish: followJob,
  });
  addOperation(program, {
    usage: "rebuild <season>",
    summary: "Rebuild a season's index from its ledger, while it serves",
    operation: "rebuildSeason",
    finish: followJob,
  });
}

function addSeasons(seasons: Command): void {
  addOperation(seasons, { usage: "list <board>", summary: "List seasons", operation: "listSeasons", query: PAGE });
  addOperation(seasons, { usage: "show <season>", summary: "Show a season and its snapshots", operation: "getSeason" });
  addOperation(seasons, {
    usage: "close <season>",
    summary: "Close a season and open the next",
    examples: ["seasons close arena.1 --grace-seconds 60"],
    operation: "closeSeason",
    body: {
      cutoff: time("when it ends (by default, now); a running season can be given another"),
      grace_seconds: number("how long results may still arrive"),
    },
  });
  addOperation(seasons, {
    usage: "approve <season> <revision>",
    summary: "Approve a snapshot, which makes the season final",
    examples: ["seasons approve arena.1 1"],
    operation: "approveSeason",
    body: { revision: REVISION },
  });
  addOperation(seasons, {
    usage: "snapshot <season>",
    summary: "Gather adjustments made since the last snapshot into a new revision",
    operation: "createSnapshot",
    body: {
      brackets: json('pay by these instead, such as [{"name":"gold","max_rank":10}]'),
      prizes: PRIZES,
      team_brackets: json("pay the teams' members by these instead"),
    },
  });
  addOperation(seasons, {
    usage: "pointer <board> <season_id>",
    summary: "Choose the season that a board's name reads",
    examples: ["seasons pointer arena arena.1"],
    operation: "movePointer",
    body: { season_id: text("season", "a full season id") },
  });
}

interface RewardValues extends ExportValues {
  readonly revision: number | "latest";
  readonly from: number;
}

function addRewards(rewards: Command): void {
  addCommand<RewardValues>(rewards, {
    usage: "list <season> <revision>",
    summary: "Write out every player who has a bracket or a prize in an approved revision",
    examples: ["rewards list arena.1 1 --output payouts.csv"],
    fields: { revision: READ_REVISION, segment: SEGMENT, ...OUTPUT },
    run(run) {
      const { season, revision, segment } = run.values;
      const lines = run.client.bytes("rewards", { params: { season, revision }, query: { segment } });
      return exportLines(run, lines, async () => rewardsLayout(await findShape(run.client, season)));
    },
  });
  addOperation(rewards, {
    usage: "show <season> <revision> <player>",
    summary: "Show one player's bracket and prize",
    operation: "playerReward",
    query: { segment: OWN_SEGMENT },
  });
  addCommand<RewardValues>(rewards, {
    usage: "diff <season> <from> <revision>",
    summary: "Write out whose bracket, prize or league zone differs between two revisions",
    examples: ["rewards diff arena.1 1 2"],
    fields: { from: number("the earlier revision"), revision: READ_REVISION, segment: SEGMENT, ...OUTPUT },
    run(run) {
      const { season, revision, from, segment } = run.values;
      const lines = run.client.bytes("rewardDifferences", { params: { season, revision }, query: { from, segment } });
      return exportLines(run, lines, async () => DIFFERENCES_LAYOUT);
    },
  });
  addOperation(rewards, {
    usage: "claim <season> <player>",
    summary: "Claim a player's reward, which can be done once",
    examples: ["rewards claim arena.1 ana --claim-id order-17"],
    operation: "claimReward",
    body: { claim_id: required(text("id", "names this payment; give the same one to try again")) },
  });
  addOperation(rewards, {
    usage: "claims <season>",
    summary: "List a season's claims",
    examples: ["rewards claims arena.1 --differing"],
    operation: "listClaims",
    query: { differing: toggle("only those that the newest approved revision would pay differently"), ...PAGE },
  });
  addOperation(rewards, {
    usage: "player <player>",
    summary: "List a player's rewards in all seasons",
    examples: ["rewards player ana --unclaimed"],
    operation: "listPlayerRewards",
    query: {
      unclaimed: toggle("only what is still owed"),
      board: text("board", "only this board; the name may end in *"),
      ...PAGE,
    },
  });
}
