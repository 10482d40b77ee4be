import { z } from "zod";
import {
  id,
  idText,
  jsonText,
  nullsAbsent,
  optionalText,
  playerId,
  reason,
  sentScore,
  sentSegments,
  time,
  timeText,
  version,
} from "../common.ts";
import { LIMITS } from "../limits.ts";
import { JSON_OK, MODERATE, type Operations } from "../operation.ts";
import { seasonParams } from "../parameters.ts";
import { rankFlag, writeAnswer } from "./writing.ts";

export const adjustmentKind = z.enum(["set", "void", "ban", "unban", "move", "admit", "revert", "expire", "merge"]);
export const banScope = z.enum(["board", "season", "all"]);

const audited = z.strictObject({
  adjustment_id: id.describe("Makes a retry safe."),
  reason,
  evidence: jsonText(LIMITS.evidenceBytes),
  rule_version: optionalText(id).describe("The anti-cheat rule that asked for this."),
});
const ofPlayer = audited.extend({ player_id: playerId });

const adjustment = nullsAbsent(
  z.discriminatedUnion("kind", [
    ofPlayer.extend({
      kind: z.literal("set"),
      score: sentScore,
      score_version: version.optional(),
      effective_at: optionalText(time).describe("Events up to this time are superseded."),
      reached_at: optionalText(time).describe("When the score counts as reached, if not at `effective_at`."),
      segments: sentSegments.optional(),
    }),
    ofPlayer.extend({ kind: z.literal("void"), event_id: id }),
    ofPlayer.extend({ kind: z.literal("admit"), event_id: id }),
    ofPlayer.extend({ kind: z.literal("ban"), scope: banScope.default("board") }),
    ofPlayer.extend({ kind: z.literal("unban"), scope: banScope.default("board") }),
    ofPlayer.extend({ kind: z.literal("move"), segments: sentSegments }),
    audited.extend({ kind: z.literal("revert"), target_id: id }),
  ]),
).meta({ title: "Adjustment" });
export type SentAdjustment = z.input<typeof adjustment>;
export type ParsedAdjustment = z.output<typeof adjustment>;

const mode = z.enum(["live", "shadow", "off"]).describe("A shadow rule is recorded with no effect; off is refused.");
const ruleSwitch = z
  .object({ rule_version: z.string(), mode, author: z.string(), updated_at: timeText })
  .meta({ title: "RuleSwitch" });

export const adjustmentOperations = {
  adjust: {
    ...JSON_OK,
    summary: "Record one correction, or a batch",
    access: MODERATE,
    params: seasonParams,
    query: z.strictObject({ rank: rankFlag }),
    body: z.union([adjustment, z.strictObject({ adjustments: z.array(adjustment).max(LIMITS.batchAdjustments) })]),
    batch: {
      field: "adjustments",
      item: adjustment,
      limit: LIMITS.batchAdjustments,
      code: "invalid_adjustment",
    },
    response: writeAnswer,
  },
  putRuleSwitch: {
    ...JSON_OK,
    summary: "Turn an anti-cheat rule on, off, or to shadow",
    access: { ...MODERATE, allBoards: true },
    params: z.strictObject({ rule_version: idText }),
    body: z.strictObject({ mode }),
    response: ruleSwitch,
  },
  listRuleSwitches: {
    ...JSON_OK,
    summary: "List the rule switches; a rule with none is live",
    access: MODERATE,
    response: z.object({ rules: z.array(ruleSwitch) }),
  },
} satisfies Operations;
