import type { JSX } from "preact";
import { LIMITS, type Settings } from "../../src/client/index.ts";
import { Check, Choice, Field } from "../ui/fields.tsx";
import { otherSettingsText } from "./settings-values.ts";

const OPERATORS = { best: "Their best score", latest: "Their latest score", sum: "The sum of their scores" };
const ORDERS = { desc: "Highest first", asc: "Lowest first" };
const TIES = { shared: "Shared: 1, 2, 2, 4", earliest: "Earliest wins: 1, 2, 3, 4", dense: "Dense: 1, 2, 2, 3" };
const DISPLAYS = { "": "Numbers: 81.072", time: "Times: 1:21.072" };

export function SettingsFields({ settings }: { readonly settings: Partial<Settings> }): JSX.Element {
  const number = (label: string, name: keyof Settings, placeholder: string): JSX.Element => (
    <Field
      label={label}
      name={name}
      type="number"
      step="any"
      placeholder={placeholder}
      defaultValue={`${settings[name] ?? ""}`}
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
        <Field
          label="Segments"
          name="segments"
          placeholder="none"
          hint="Like region, platform"
          defaultValue={settings.segments?.join(", ")}
        />
      </fieldset>
      <fieldset class="fields">
        <legend>Results</legend>
        {number("Reject below", "min_score", "no limit")}
        {number("Reject above", "max_score", "no limit")}
        {number("Hold for review below", "review_below", "never")}
        {number("Hold for review above", "review_above", "never")}
        {number("Grace in seconds", "grace_seconds", "default")}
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
