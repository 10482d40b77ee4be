/** The fields of the settings form: one for every setting of a board. */
import { LIMITS } from "../../src/client/index.ts";

/** What has been typed, by each field's path. A list holds one of these for each of its rows. */
export interface Draft {
  readonly [path: string]: string | readonly Draft[] | undefined;
}

interface Described {
  /** Where the value is in the settings, like `teams.best`, or in its row. Empty if the row is the value itself. */
  readonly path: string;
  readonly label: string;
  readonly hint?: string;
  /** While this is false, the field is hidden and its setting is left out. */
  readonly when?: (draft: Draft) => unknown;
}

export interface InputField extends Described {
  readonly kind: "text" | "number" | "words" | "numbers" | "time" | "check";
  readonly placeholder?: string;
}

export interface ChoiceField extends Described {
  readonly kind: "choice";
  /** Labels by value. The first is the default. */
  readonly options: Readonly<Record<string, string>>;
}

export interface ListField extends Described {
  readonly kind: "list";
  /** What one row is called. */
  readonly noun: string;
  readonly fields: readonly SettingField[];
}

export type SettingField = InputField | ChoiceField | ListField;

export function rowsOf(draft: Draft, path: string): readonly Draft[] {
  return (draft[path] ?? []) as readonly Draft[];
}

function input(
  kind: InputField["kind"],
): (path: string, label: string, placeholder?: string, hint?: string) => InputField {
  return (path, label, placeholder, hint) => ({ kind, path, label, placeholder, hint });
}
const [text, number, words, numbers, time, check] = (
  ["text", "number", "words", "numbers", "time", "check"] as const
).map(input);

function choice(path: string, label: string, options: ChoiceField["options"]): ChoiceField {
  return { kind: "choice", path, label, options };
}

function list(path: string, label: string, noun: string, fields: SettingField[], hint?: string): ListField {
  return { kind: "list", path, label, noun, fields, hint };
}

function only(when: Described["when"], ...fields: SettingField[]): SettingField[] {
  return fields.map((field) => ({ ...field, when }));
}

/** A division that is still named stays on screen without its league, so that it is refused and not dropped. */
function hasDivisions(draft: Draft): unknown {
  return (
    draft["league.divisions"] ||
    [...rowsOf(draft, "brackets"), ...rowsOf(draft, "division_prizes")].some((row) => row.division)
  );
}

export const OPERATOR = choice("operator", "Players are ranked by", {
  best: "Their best score",
  latest: "Their latest score",
  sum: "The sum of their scores",
});
export const ORDER = choice("order", "Order", { desc: "Highest first", asc: "Lowest first" });
export const TIES = choice("ties", "Ties", {
  shared: "Shared: 1, 2, 2, 4",
  earliest: "Earliest wins: 1, 2, 3, 4",
  dense: "Dense: 1, 2, 2, 3",
});
export const DISPLAY = choice("display", "Scores are shown as", { "": "Numbers: 81.072", time: "Times: 1:21.072" });

const SCORE = [ORDER, number("decimals", `Decimals, up to ${LIMITS.decimals}`, "0"), DISPLAY];
const BAND = [text("name", "Name"), number("max_rank", "Down to rank"), number("top_percent", "Or the top percent")];
const FIRST_REACHED = "Best first. Only the first that is reached counts.";

export const SECTIONS: Readonly<Record<string, readonly SettingField[]>> = {
  Ranking: [
    OPERATOR,
    ...only((draft) => rowsOf(draft, "columns").length === 0, ...SCORE),
    TIES,
    words("segments", "Segments", "none", "Like region, clan"),
    check("public", "Public: anyone may read the rankings"),
    list(
      "columns",
      "Score columns",
      "column",
      [text("name", "Name"), ...SCORE],
      "For a score in several parts, like points and then time.",
    ),
  ],
  Seasons: [
    choice("schedule.every", "A new season starts", {
      "": "When the last is closed by hand",
      day: "Every day",
      week: "Every week",
      month: "Every month",
      windows: "On set dates",
      cron: "By a cron expression",
    }),
    ...only(
      (draft) => draft["schedule.every"] === "cron",
      text("schedule.cron", "Cron expression", "", "0 18 * * FRI is 18:00 on Fridays"),
    ),
    ...only((draft) => draft["schedule.every"], text("schedule.timezone", "Time zone", "UTC", "Like Europe/Paris")),
    number("grace_seconds", "Grace in seconds", "300", "How long results still count after a season ends"),
    choice("switch_on", "The board shows the next season", {
      cutoff: "Once the last has ended",
      approval: "Once the last is approved",
    }),
    number("retention_days", "Days to keep past seasons", "for ever"),
    check("auto_approve", "Approve each season as it freezes"),
    check("carry_over", "Start each season from the last one's standings"),
    ...only(
      (draft) => draft["schedule.every"] === "windows",
      list(
        "schedule.windows",
        "Dates of the seasons",
        "season",
        [text("label", "Name"), time("starts_at", "Starts"), time("ends_at", "Ends")],
        "In this device's time zone.",
      ),
    ),
  ],
  Rewards: [
    numbers("prizes", "Prizes by place", "none", "Like 1000, 500, 250"),
    ...only(
      hasDivisions,
      list(
        "division_prizes",
        "Prizes by division",
        "division's prizes",
        [text("division", "Division"), numbers("amounts", "Amounts by place")],
        "Other divisions get the prizes above.",
      ),
    ),
    list(
      "brackets",
      "Brackets",
      "bracket",
      [...BAND, ...only(hasDivisions, text("division", "Division", "all"))],
      FIRST_REACHED,
    ),
    list(
      "tiers",
      "Tiers",
      "tier",
      [...BAND, number("score", "Or from the score")],
      "Labels beside players' names, which pay nothing.",
    ),
  ],
  Teams: [
    text("teams.segment", "Team segment", "no teams", "One of the segments, like clan"),
    ...only(
      (draft) => draft["teams.segment"],
      number("teams.best", "Best members who count", "all"),
      number("teams.min_members", "Members needed for a rank", "default"),
      list("teams.brackets", "Team brackets", "team bracket", BAND, FIRST_REACHED),
    ),
  ],
  League: [
    words("league.divisions", "Divisions, lowest first", "no league", "Like bronze, silver, gold"),
    ...only(
      (draft) => draft["league.divisions"],
      number("league.size", "Players in a cohort"),
      number("league.promote", "Promoted from each"),
      number("league.demote", "Demoted from each"),
    ),
  ],
  Series: [
    words("series.sources", "Series of these boards", "no series", "Like gp-*, final"),
    ...only(
      (draft) => draft["series.sources"],
      numbers("series.points", "Series points by rank", "", "Like 25, 18, 15"),
    ),
  ],
  "Which results count": [
    number("min_score", "Reject below", "no limit"),
    number("max_score", "Reject above", "no limit"),
    number("review_below", "Hold for review below", "never"),
    number("review_above", "Hold for review above", "never"),
    number("max_attempts", "Attempts for each player", "no limit"),
    number("best_of", "Best results to add up", "all"),
    number("window_days", "Days that a result counts for", "no limit"),
    list("rulesets", "Rulesets", "ruleset", [text("", "Name")], "If any are listed, a result must name one of them."),
  ],
  Scale: [number("partitions", "Partitions", "1", "More let a cluster share the board's writes")],
};

export const FIELDS = Object.values(SECTIONS).flat();
