import type { ParsedAdjustment } from "../../contract/api/adjustments.ts";
import type { Result } from "../../contract/api/writing.ts";
import type { Answer } from "../../contract/operations.ts";
import { type Engine, EVERY_BOARD, type RuleSwitch } from "../../engine/index.ts";
import type { Caller } from "../../rules/access.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Adjustment, Correction, Outcome } from "../../rules/scores/commands.ts";
import { scoreValue } from "../../rules/scores/score.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import { timeText } from "../../rules/time.ts";
import type { Feature, Parts } from "../feature.ts";
import { ApprovedSeasons, MOST_NAMED } from "./approved-seasons.ts";

export function adjustmentFeature({ engine }: Parts): Feature {
  const { catalog, ruleSwitches, clock } = engine.context;
  const approved = new ApprovedSeasons(engine);

  /** The seasons that a ban or an unban of each scope leaves alone. */
  async function leftAlone(target: string, scopes: ReadonlySet<unknown>): Promise<Map<unknown, string[]>> {
    const left = new Map<unknown, SeasonEntry[]>();
    if (scopes.has("board")) left.set("board", approved.ofBoard(await engine.boards.get(boardOf(target))));
    if (scopes.has("all")) left.set("all", await approved.ofAllBoards());
    const idsOf = (seasons: SeasonEntry[]): string[] =>
      seasons.slice(0, MOST_NAMED + 2).map(({ seasonId }) => seasonId);
    return new Map([...left].map(([scope, seasons]) => [scope, idsOf(seasons)]));
  }

  return {
    chores: [
      {
        name: "copy wide bans",
        everyMs: 1000,
        run: () => (engine.context.store.shared ? undefined : engine.writer.copyBans()),
      },
    ],
    handlers: {
      async adjust({ params, query: { rank }, body }, caller) {
        const adjustments = body.items.flatMap((item) => ("status" in item ? [] : [adjustmentOf(item)]));
        const targetIds = new Set(adjustments.flatMap((item) => (item.kind === "revert" ? [item.targetId] : [])));
        if (targetIds.size > 0) await guardWideBans(engine, caller, ({ adjustmentId }) => targetIds.has(adjustmentId));
        const outcomes = await engine.writer.adjustOnce(params.season, adjustments, { writer: caller.name, rank });
        const left = await leftAlone(params.season, new Set(body.items.map(scopeOf)));
        let next = 0;
        const results = body.items.map((item) =>
          "status" in item ? item : resultOf(outcomes[next++], rank, left.get(scopeOf(item))),
        );
        return body.single ? (results[0] as Answer<"adjust">) : { results };
      },
      async putRuleSwitch({ params: { rule_version }, body: { mode } }, caller) {
        const ruleSwitch = { mode, author: caller.name, updatedAt: clock() };
        await catalog.write([ruleSwitches.change(rule_version, ruleSwitch)]);
        return shownSwitch([rule_version, ruleSwitch]);
      },
      async listRuleSwitches() {
        await catalog.refresh();
        return { rules: [...ruleSwitches.entries()].sort(([a], [b]) => (a < b ? -1 : 1)).map(shownSwitch) };
      },
    },
  };
}

/** Reverting a ban of scope `all` reaches every board, so it takes the same key as making one. */
export async function guardWideBans(
  engine: Engine,
  caller: Caller,
  isTarget: (adjustment: Adjustment) => boolean,
): Promise<void> {
  if (!caller.boards) return;
  await engine.context.catalog.refresh();
  if (engine.context.wideBans.ofBoard(EVERY_BOARD).some(({ adjustment }) => isTarget(adjustment))) {
    throw new Refusal("forbidden", "reverting a ban with scope all needs a key that is not limited to boards");
  }
}

function adjustmentOf(sent: ParsedAdjustment): Adjustment {
  const { adjustment_id: adjustmentId, reason, evidence, rule_version: ruleVersion } = sent;
  return { ...correctionOf(sent), adjustmentId, reason, evidence, ruleVersion };
}

function correctionOf(sent: ParsedAdjustment): Correction {
  if (sent.kind === "revert") return { kind: sent.kind, targetId: sent.target_id };
  const playerId = sent.player_id;
  switch (sent.kind) {
    case "set": {
      const { score, score_version: scoreVersion, effective_at: effectiveAt, reached_at: reachedAt, segments } = sent;
      return { kind: sent.kind, playerId, score, scoreVersion, effectiveAt, reachedAt, segments };
    }
    case "void":
    case "admit":
      return { kind: sent.kind, playerId, eventId: sent.event_id };
    case "ban":
      return { kind: sent.kind, playerId, scope: sent.scope };
    case "unban":
      return { kind: sent.kind, playerId, scope: sent.scope === "board" ? undefined : sent.scope };
    case "move":
      return { kind: sent.kind, playerId, segments: sent.segments };
  }
}

function scopeOf(item: object): unknown {
  return "scope" in item ? item.scope : undefined;
}

function resultOf(outcome: Outcome, withRank: boolean, approved: readonly string[] = []): Result {
  if (outcome.status === "rejected") return outcome;
  const { status, season, version, score, rank } = outcome;
  const others = status === "shadow" ? [] : approved.filter((seasonId) => seasonId !== season.seasonId);
  return {
    status,
    season_id: season.seasonId,
    leaderboard_version: version,
    score: score ? scoreValue(season.columns, score) : null,
    rank: withRank ? (rank ?? null) : undefined,
    banned: outcome.banned || undefined,
    approved_seasons: others.length > 0 ? others.slice(0, MOST_NAMED) : undefined,
    more_approved_seasons: others.length > MOST_NAMED || undefined,
  };
}

function shownSwitch([ruleVersion, { mode, author, updatedAt }]: [string, RuleSwitch]): Answer<"putRuleSwitch"> {
  return { rule_version: ruleVersion, mode, author, updated_at: timeText(updatedAt) };
}
