import type { JSX } from "preact";
import { LIMITS } from "../../src/client/index.ts";
import type { Proposal } from "../../src/files/guess/proposal.ts";
import { DISPLAY, OPERATOR, ORDER, TIES } from "../admin/settings-form.ts";
import { FLAG_LABELS } from "../files/flag-words.ts";
import { sentence } from "../format/errors.ts";
import { Check, Choice, Field } from "../ui/fields.tsx";
import { type Choices, HEADING, NO_COLUMN } from "./choices.ts";
import type { Preview } from "./read-file.ts";

interface ChoicesProps {
  readonly preview: Preview;
  readonly choices: Choices;
  readonly onChoose: (name: string, value: string) => void;
}

type Flag = keyof typeof FLAG_LABELS;
type Options = Readonly<Record<string, string>>;

const GUESS = { "": "As the file shows" };
const DATE_ORDERS = { ...GUESS, dmy: "Day first: 31/01/2027", mdy: "Month first: 01/31/2027" };
const DECIMAL_MARKS = { ...GUESS, point: "Point: 1,234.5", comma: "Comma: 1.234,5" };
const DECIMALS = Object.fromEntries(Array.from({ length: LIMITS.decimals + 1 }, (_, i) => [i, `${i}`]));

/** The column that was read for each use, with the file's other columns to choose in its place. */
export function ColumnFields({
  preview: { header, columns, shape },
  choices,
  onChoose,
}: ChoicesProps): JSX.Element | null {
  if (!header) return null;
  const headings = Object.fromEntries(header.map((heading) => [`${HEADING}${heading}`, heading]));
  function column(name: string, label: string, read?: number | readonly number[], more?: Options): JSX.Element {
    const found = [read ?? []].flat().map((index) => header?.[index]);
    const guess =
      choices[name] || !columns ? "Guess" : found.length > 0 ? `${found.join(" + ")} (guessed)` : "None found";
    return (
      <Choice
        key={name}
        name={name}
        label={label}
        options={{ "": guess, ...headings, ...more }}
        initial={choices[name] ?? ""}
        onChoose={(value) => onChoose(name, value)}
      />
    );
  }
  const none = { [NO_COLUMN]: "None" };
  const scores = shape && shape.columns.length > 1 ? shape.columns.map(({ name }) => `Score: ${name}`) : ["Score"];
  return (
    <fieldset class="fields">
      <legend>Columns</legend>
      {column("player", FLAG_LABELS.player, columns?.player)}
      {scores.map((label, i) => column(`score.${i}`, label, columns?.score[i]))}
      {column("name", "Name to show", columns?.name, none)}
      {column("time", FLAG_LABELS.time, columns?.time, none)}
      {column("event", "Id of the result", columns?.event)}
      {column("match", "Match", columns?.match)}
      {shape?.segments.map((name) =>
        column(
          `segment.${name}`,
          `Segment: ${name}`,
          columns?.segments.find(([segment]) => segment === name)?.[1] ?? columns?.segmentsObject,
        ),
      )}
    </fieldset>
  );
}

/** The settings that the file suggests for a new board, each with its reason. */
export function ProposalFields({ preview: { proposal }, choices, onChoose }: ChoicesProps): JSX.Element | null {
  if (!proposal) return null;
  function setting(name: keyof Proposal, { label, options }: { label: string; options: Options }): JSX.Element {
    const { value, why, isGuess } = (proposal as Proposal)[name];
    const hint = choices[name] === undefined && (isGuess ? `A guess: ${why}.` : sentence(why));
    return (
      <Choice
        name={name}
        label={label}
        hint={hint}
        options={options}
        initial={choices[name] ?? `${value}`}
        onChoose={(chosen) => onChoose(name, chosen)}
      />
    );
  }
  return (
    <fieldset class="fields">
      <legend>The new board</legend>
      {setting("order", ORDER)}
      {setting("operator", OPERATOR)}
      {setting("ties", TIES)}
      {setting("decimals", { label: "Decimals", options: DECIMALS })}
      {setting("display", { ...DISPLAY, options: { number: DISPLAY.options[""], time: DISPLAY.options.time } })}
    </fieldset>
  );
}

/** The choices that few files need. */
export function RareFields({ choices, onChoose }: ChoicesProps): JSX.Element {
  const named = (name: Flag): { name: string; label: string } => ({ name, label: FLAG_LABELS[name] });
  const text = (name: Flag, hint: string): JSX.Element => (
    <Field
      {...named(name)}
      hint={hint}
      defaultValue={choices[name]}
      onChange={(event) => onChoose(name, event.currentTarget.value.trim())}
    />
  );
  const pick = (name: Flag, options: Options): JSX.Element => (
    <Choice
      {...named(name)}
      options={options}
      initial={choices[name] ?? ""}
      onChoose={(value) => onChoose(name, value)}
    />
  );
  const check = (name: Flag, hint: string): JSX.Element => (
    <div>
      <Check {...named(name)} checked={!!choices[name]} onChange={() => onChoose(name, choices[name] ? "" : "on")} />
      <small>{hint}</small>
    </div>
  );
  return (
    <div class="fields">
      {pick("decimal", DECIMAL_MARKS)}
      {pick("date-order", DATE_ORDERS)}
      {text("timezone", "Of times with no offset. Blank for UTC")}
      {text("sheet", "If a workbook has several")}
      {text("encoding", "Like windows-1252. Blank for UTF-8")}
      {text("label", "For new results that look the same as ones imported before")}
      {check("round", "To the board's decimals")}
      {check("ignore-places", "Import it even if they disagree with the ranking")}
      {check("again", "For a file that has changed since it was imported")}
    </div>
  );
}
