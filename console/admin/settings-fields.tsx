import type { JSX } from "preact";
import { LIMITS, type Settings } from "../../src/client/index.ts";
import { Check, Choice, Field } from "../ui/fields.tsx";
import { type FieldName, fieldText, otherSettingsText } from "./settings-values.ts";

const OPERATORS = { best: "Their best score", latest: "Their latest score", sum: "The sum of their scores" };
const ORDERS = { desc: "Highest first", asc: "Lowest first" };
const TIES = { shared: "Shared: 1, 2, 2, 4", earliest: "Earliest wins: 1, 2, 3, 4", dense: "Dense: 1, 2, 2, 3" };
const DISPLAYS = { "": "Numbers: 81.072", time: "Times: 1:21.072" };

export function SettingsFields({ settings }: { readonly settings: Partial<Settings> }): JSX.Element {
  const text = (label: string, name: FieldName, placeholder: string, hint?: string): JSX.Element => (
    <Field label={label} name={name} placeholder={placeholder} hint={hint} defaultValue={fieldText(settings, name)} />
  );
  const number = (label: string, name: FieldName, placeholder: string): JSX.Element => (
    <Field
      label={label}
      name={name}
      type="number"
      step="any"
      placeholder={placeholder}
      defaultValue={fieldText(settings, name)}
    />
  );
  return (
    <>
      <fieldset class="fields">
        <legend>Ranking</legend>
        <Choice label="Players are ranked by" name="operator" options={OPERATORS} initial={settings.operator} />
        <Choice label="Order" name="order" options={ORDERS} initial={settings.order} />
        <Choice label="Ties" name="ties" options={TIES} initial={settings.ties} />
        {number(`Decimals, up to ${LIMITS.decimals}`, "decimals", "0")}
        <Choice label="Scores are shown as" name="display" options={DISPLAYS} initial={settings.display} />
        {text("Segments", "segments", "none", "Like region, clan")}
      </fieldset>
      <fieldset class="fields">
        <legend>Results</legend>
        {number("Reject below", "min_score", "no limit")}
        {number("Reject above", "max_score", "no limit")}
        {number("Hold for review below", "review_below", "never")}
        {number("Hold for review above", "review_above", "never")}
        {number("Grace in seconds", "grace_seconds", "default")}
      </fieldset>
      <fieldset class="fields">
        <legend>Which results count</legend>
        {number("Attempts for each player", "max_attempts", "no limit")}
        {number("Best results to add up", "best_of", "all")}
        {number("Days that a result counts for", "window_days", "no limit")}
      </fieldset>
      <fieldset class="fields">
        <legend>Teams</legend>
        {text("Team segment", "teams.segment", "no teams", "One of the segments, like clan")}
        {number("Best members who count", "teams.best", "all")}
        {number("Members needed for a rank", "teams.min_members", "default")}
      </fieldset>
      <fieldset class="fields">
        <legend>League</legend>
        {text("Divisions, lowest first", "league.divisions", "no league", "Like bronze, silver, gold")}
        {number("Players in a cohort", "league.size", "")}
        {number("Promoted from each", "league.promote", "")}
        {number("Demoted from each", "league.demote", "")}
      </fieldset>
      <fieldset class="fields">
        <legend>Prizes and series</legend>
        {text("Prizes by place", "prizes", "", "Like 1000, 500, 250. Prizes by division are JSON, below")}
        {text("Series of these boards", "series.sources", "no series", "Like gp-*, final")}
        {text("Series points by rank", "series.points", "", "Like 25, 18, 15")}
      </fieldset>
      <fieldset class="stack">
        <legend>Access and seasons</legend>
        <Check label="Public: anyone may read the rankings" name="public" defaultChecked={settings.public} />
        <Check label="Approve each season as it freezes" name="auto_approve" defaultChecked={settings.auto_approve} />
        <Check
          label="Start each season from the last one's standings"
          name="carry_over"
          defaultChecked={settings.carry_over}
        />
      </fieldset>
      <label class="field">
        <span>Other settings, as JSON</span>
        <textarea name="others" rows={7} spellcheck={false} defaultValue={otherSettingsText(settings)} />
        <small>
          Schedule, tiers, brackets, columns and the rest, like <code>{'{"schedule": {"every": "week"}}'}</code>
        </small>
      </label>
    </>
  );
}
