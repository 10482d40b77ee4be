/** Each setting of a board, alone. The checks that span several are in setting-clashes.ts. */
import { z } from "zod";
import { boardPattern, idText, list, name, nullsAbsent, segmentName, text, timeText } from "./common.ts";
import { LIMITS } from "./limits.ts";
import { parseTime } from "./time.ts";

const order = z.enum(["desc", "asc"]).default("desc").describe("With asc, lower is better.");
const decimals = z.int().min(0).max(LIMITS.decimals).default(0);
const display = z.enum(["number", "time"]).optional().describe("With time, 81.072 seconds are shown as 1:21.072.");
export const graceSeconds = z.number().min(0).max(LIMITS.graceSeconds);

function distinct(names: readonly string[]): boolean {
  return new Set(names).size === names.length;
}

function namedOnce(items: readonly { name: string }[]): boolean {
  return distinct(items.map((item) => item.name));
}

/** A check that exactly one of some fields is given, and its message. */
export function exactlyOne(...fields: string[]): [(value: Record<string, unknown>) => boolean, string] {
  return [
    (value) => fields.filter((field) => value[field] !== undefined).length === 1,
    `needs exactly one of ${fields.join(", ")}`,
  ];
}

function isTimeZone(timeZone: string): boolean {
  try {
    // Newer runtimes also take offsets, which an older node of the same cluster could not read.
    return timeZone === "UTC" || /^[A-Z]/.test(new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone);
  } catch {
    return false;
  }
}

const window = z
  .strictObject({ label: name, starts_at: timeText, ends_at: timeText })
  .refine((value) => !(parseTime(value.starts_at) >= parseTime(value.ends_at)), "must start before it ends");
type Window = z.output<typeof window>;

const windows = list(window, 1, LIMITS.windows)
  .refine((all) => distinct(all.map(({ label }) => label)), "repeats a label")
  .overwrite((all) => all.toSorted((a, b) => parseTime(a.starts_at) - parseTime(b.starts_at)))
  .superRefine((all, context) => {
    const at = all.findIndex((next, i) => i > 0 && parseTime(next.starts_at) < parseTime(all[i - 1].ends_at));
    if (at > 0) context.addIssue(`${all[at - 1].label} and ${all[at].label} overlap`);
  });

type Period = { every: "day" | "week" | "month" } | { cron: string } | { windows: Window[] };
const schedule = nullsAbsent(
  z
    .strictObject({
      every: z.enum(["day", "week", "month"]).optional(),
      cron: text(LIMITS.idBytes).optional(),
      windows: windows.optional(),
      timezone: z.string().refine(isTimeZone, "must be an IANA time zone, such as Europe/Paris").default("UTC"),
    })
    .refine(...exactlyOne("every", "cron", "windows"))
    .meta({ title: "Schedule" }),
) as z.ZodType<Period & { timezone: string }, Period & { timezone?: string }>;

export const topPercent = z.number().gt(0).max(100);
const band = z.strictObject({
  name: text(LIMITS.nameBytes),
  max_rank: z.int().min(1).optional(),
  top_percent: topPercent.optional(),
});
const bracket = band.refine(...exactlyOne("max_rank", "top_percent"));
const tier = band
  .extend({ score: z.number().optional() })
  .refine(...exactlyOne("max_rank", "top_percent", "score"))
  .meta({ title: "Tier" });

export const teamBrackets = list(nullsAbsent(bracket), 0, LIMITS.bands)
  .refine(namedOnce, "repeats a name")
  .meta({ title: "TeamBrackets" });
const inDivision = { division: name.optional().describe("In a league: only for this division's cohorts.") };
export const brackets = list(nullsAbsent(bracket.safeExtend(inDivision)), 0, LIMITS.bands)
  .refine((all) => distinct(all.map((one) => `${one.division} ${one.name}`)), "repeats a name")
  .meta({ title: "Brackets", example: [{ name: "gold", max_rank: 10 }] });

const amounts = list(z.int().min(0), 0, LIMITS.places);
export const prizes = z
  .union([amounts, list(nullsAbsent(z.strictObject({ ...inDivision, amounts })), 1, LIMITS.divisions + 1)], {
    error: "must be whole amounts by place, or in a league a list of {division, amounts}",
  })
  .meta({ title: "Prizes" });

export const teams = z
  .strictObject({
    segment: segmentName,
    best: z.int().min(1).max(LIMITS.teamBest).optional().describe("How many members count; by default, all."),
    min_members: z.int().min(1).optional().describe("By default 1, or `best` where lower is better."),
    brackets: teamBrackets.optional(),
  })
  .meta({ title: "TeamSettings" });

const league = z
  .strictObject({
    divisions: list(name, 1, LIMITS.divisions).refine(distinct, "repeats a name").describe("Lowest first."),
    size: z.int().min(2).max(LIMITS.cohortSize),
    promote: z.int().min(0),
    demote: z.int().min(0),
  })
  .refine(({ size, promote, demote }) => promote + demote <= size, "promote and demote add up to more than size")
  .meta({ title: "LeagueSettings" });

const series = z
  .strictObject({
    sources: list(boardPattern, 1, LIMITS.seriesSources).describe("Board names, or prefixes that end in *."),
    points: list(z.number().min(0), 1, LIMITS.places).describe(
      "By rank. Tied players each get the points of their rank.",
    ),
  })
  .meta({ title: "SeriesSettings" });

export const settingsFields = z
  .strictObject({
    order,
    operator: z.enum(["best", "latest", "sum"]).default("best").describe("How a player's events make one score."),
    ties: z.enum(["shared", "earliest", "dense"]).default("shared").describe("Ranks run 1,2,2,4; 1,2,3,4; or 1,2,2,3."),
    decimals,
    display,
    columns: list(
      nullsAbsent(z.strictObject({ name, order, decimals, display }).meta({ title: "Column" })),
      2,
      LIMITS.columns,
    )
      .refine(namedOnce, "repeats a name")
      .optional()
      .describe("Makes the score a tuple, compared column by column."),
    segments: list(segmentName, 0, LIMITS.segmentNames).refine(distinct, "repeats a name").default([]),
    partitions: z.int().min(1).max(LIMITS.partitions).default(1),
    max_attempts: z
      .int()
      .min(1)
      .max(LIMITS.attempts)
      .optional()
      .describe("Only a player's first so many events count."),
    best_of: z
      .int()
      .min(1)
      .max(LIMITS.bestOf)
      .optional()
      .describe("With sum, only a player's best so many events count."),
    window_days: z
      .int()
      .min(1)
      .max(LIMITS.windowDays)
      .optional()
      .describe("Only events of the last so many days count."),
    min_score: z.number().optional(),
    max_score: z.number().optional(),
    review_above: z.number().optional().describe("An event with a higher score is held for a moderator."),
    review_below: z.number().optional().describe("An event with a lower score is held for a moderator."),
    rulesets: list(idText, 1, LIMITS.rulesets).optional().describe("The only rulesets that events may name."),
    public: z.boolean().default(false).describe("Lets anyone read the rankings."),
    schedule: schedule.optional(),
    grace_seconds: graceSeconds.default(300).describe("How long results still count after the cutoff."),
    auto_approve: z.boolean().default(false),
    switch_on: z
      .enum(["cutoff", "approval"])
      .default("cutoff")
      .describe("When the board's name reads the next season."),
    carry_over: z.boolean().default(false).describe("Starts each season from the standings of the last."),
    retention_days: z.int().min(1).max(LIMITS.retentionDays).optional().describe("How long past seasons are kept."),
    brackets: brackets.default([]).describe("Rewards, best first. A player gets the first that they reach."),
    prizes: prizes.optional().describe("Whole amounts by place. Tied players share the places that they cover."),
    teams: nullsAbsent(teams).optional().describe("Ranks the values of a segment by their best members' scores."),
    league: league.optional().describe("Seats players in cohorts, and moves them between divisions each season."),
    series: series.optional().describe("Makes the board a championship, fed by the approved results of others."),
    tiers: list(nullsAbsent(tier), 0, LIMITS.bands)
      .refine(namedOnce, "repeats a name")
      .default([])
      .describe("Labels shown on entries, best first."),
  })
  .meta({ title: "Settings" });

export type SettingsFields = z.output<typeof settingsFields>;
