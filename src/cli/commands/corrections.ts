import type { Command } from "commander";
import { addOperation, type OperationSpec, show } from "../command.ts";
import { choice, json, newId, number, PAGE, PLAYER_SEGMENTS, required, SCORE, text, time, toggle } from "../fields.ts";
import { followJob } from "../follow-job.ts";
import { tell } from "../terminal/terminal.ts";

const AUDITED = { reason: required(text("text", "why; kept in the ledger")), evidence: json("kept with the reason") };
const PLAYER = { player_id: text("id", "the player") };
const EVENT = { ...PLAYER, event_id: text("id", "the event") };
const RULE = text("name", "an anti-cheat rule's version");
const RECORD = ["leaderboard_version", "kind", "status", "event_id", "adjustment_id", "score", "standing"];
const LATER_CHANGES = ["voided_by", "admitted_by", "superseded_by", "reverted_by", "inherited_from"];

export function addCorrectionCommands(program: Command): void {
  addAdjustments(
    program.command("adjust").description("Correct a standing: set, void, ban, unban, move, admit, revert"),
  );
  addBulk(program.command("bulk").description("Void, revert or admit many records, with a dry run"));
  addOperation(program, {
    usage: "history <season> <player>",
    summary: "List a player's events and adjustments, newest first",
    operation: "history",
    query: PAGE,
    columns: [...RECORD, "completed_at", "match_id", "author", "reason", ...LATER_CHANGES],
  });
  addOperation(program, {
    usage: "reviews <season>",
    summary: "List the late and held events that wait for a moderator",
    operation: "listReviews",
    query: { status: choice(["late", "held"], "only these"), ...PAGE },
    columns: ["player_id", "event_id", "status", "score", "completed_at", "match_id", "author"],
  });
  addRules(program.command("rules").description("Turn anti-cheat rules on, off, or to shadow"));
}

function addAdjustments(adjust: Command): void {
  const add = (usage: string, summary: string, body: OperationSpec<"adjust">["body"], example: string): void => {
    addOperation(adjust, {
      usage,
      summary,
      examples: [`adjust ${example}`],
      operation: "adjust",
      fixed: { kind: usage.split(" ")[0] },
      body: { ...AUDITED, ...body, adjustment_id: newId("makes a retry safe"), rule_version: RULE },
    });
  };
  const set = {
    ...PLAYER,
    score: SCORE,
    effective_at: time("events up to this time are superseded (by default, now)"),
    reached_at: time("when the score counts as reached"),
    score_version: number("the score's version"),
    segments: PLAYER_SEGMENTS,
  };
  const ban = { ...PLAYER, scope: choice(["board", "season", "all"], "how far it reaches") };
  const move = { ...PLAYER, segments: required(PLAYER_SEGMENTS) };
  const revert = { target_id: text("id", "the adjustment's id") };
  add("set <season> <player_id> <score>", "Set a standing", set, 'set arena ana 700 --reason "refund"');
  add("void <season> <player_id> <event_id>", "Undo an event", EVENT, 'void arena ana e-1 --reason "exploit"');
  add("ban <season> <player_id>", "Take a player off the ranking", ban, 'ban arena ana --reason "aimbot"');
  add("unban <season> <player_id>", "Lift a player's bans", ban, 'unban arena ana --reason "appeal"');
  add("move <season> <player_id>", "Change a segment", move, 'move arena ana --segment region:NA --reason "moved"');
  add(
    "admit <season> <player_id> <event_id>",
    "Count a late or held event",
    EVENT,
    'admit arena ana e-1 --reason "ok"',
  );
  add("revert <season> <target_id>", "Undo an adjustment", revert, 'revert arena ban-17 --reason "mistake"');
  addOperation(adjust, {
    usage: "list <season>",
    summary: "List adjustments, newest first",
    operation: "listAdjustments",
    query: {
      kind: choice(["set", "void", "ban", "unban", "move", "admit", "revert", "expire", "merge"], "only this kind"),
      player_id: text("id", "only this player's"),
      rule_version: RULE,
      author: text("name", "only this key's"),
      ...PAGE,
    },
    columns: ["player_id", ...RECORD, "rule_version", "author", "reason", ...LATER_CHANGES],
  });
}

function addBulk(bulk: Command): void {
  const add = (usage: string, summary: string, body: OperationSpec<"bulk">["body"], example: string): void => {
    addOperation(bulk, {
      usage,
      summary,
      examples: [`bulk ${example} --dry-run`],
      operation: "bulk",
      fixed: { action: usage.split(" ")[0].replace("-", "_") },
      body: {
        ...body,
        ...AUDITED,
        dry_run: toggle("record nothing, and show who would move"),
        version: number("cover only what the dry run that read this version saw"),
        bulk_id: newId("the same id finds the same job"),
      },
      async finish(answer, run) {
        if (!("dry_run" in answer)) return followJob(answer, run);
        show(run, answer);
        tell(`to act on exactly these, name ${answer.season_id} and add --version ${answer.leaderboard_version}`);
      },
    });
  };
  const filters = {
    match_id: text("id", "of this match"),
    ruleset: text("name", "of this ruleset"),
    writer: text("name", "sent by this key or token"),
    from: time("completed at or after this"),
    to: time("completed before this"),
  };
  add("void <season>", "Void the events that match every filter", filters, 'void arena --match-id m-7 --reason "bug"');
  add(
    "revert <season> <rule_version>",
    "Revert every adjustment of an anti-cheat rule",
    { rule_version: RULE },
    'revert arena speed-v2 --reason "false alarms"',
  );
  add("admit-late <season>", "Count every late event", {}, 'admit-late arena.1 --reason "outage"');
}

function addRules(rules: Command): void {
  addOperation(rules, {
    usage: "set <rule_version> <mode>",
    summary: "Switch a rule: a shadow rule's adjustments are recorded with no effect",
    examples: ["rules set speed-v2 shadow"],
    operation: "putRuleSwitch",
    body: { mode: choice(["live", "shadow", "off"], "live, shadow or off") },
  });
  addOperation(rules, { usage: "list", summary: "List the switches", operation: "listRuleSwitches" });
}
