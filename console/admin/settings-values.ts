/**
 * Converts between a board's settings and the form that edits them. A field is named by its setting's path, such as
 * `teams.best`. Whatever has no field is shown as JSON, so the form always holds every setting.
 */
import type { SentSettings, Settings } from "../../src/client/index.ts";
import type { Values } from "../ui/form.tsx";
import { isObject } from "./settings-changes.ts";

type Tree = Readonly<Record<string, unknown>>;
type Reader = (values: Values, name: string) => unknown;

const text: Reader = (values, name) => values.text(name);
const number: Reader = (values, name) => values.number(name);
const checked: Reader = (values, name) => values.checked(name);
const words: Reader = (values, name) => values.words(name);
const numbers: Reader = (values, name) =>
  values.words(name)?.map((word) => {
    // The leading zeros of 000 give away a thousands separator, which would make two amounts of one.
    if (/^(0|[1-9]\d*)(\.\d+)?$/.test(word)) return Number(word);
    throw new Error(`${name} must be plain numbers with commas between, like 1000, 500. It has ${word}.`);
  });

const FIELDS = {
  operator: text,
  order: text,
  ties: text,
  display: text,
  decimals: number,
  segments: (values, name) => values.words(name) ?? [],
  min_score: number,
  max_score: number,
  review_above: number,
  review_below: number,
  grace_seconds: number,
  max_attempts: number,
  best_of: number,
  window_days: number,
  public: checked,
  auto_approve: checked,
  carry_over: checked,
  prizes: numbers,
  "series.sources": words,
  "series.points": numbers,
  "teams.segment": (values, name) => values.text(name)?.trim(),
  "teams.best": number,
  "teams.min_members": number,
  "league.divisions": words,
  "league.size": number,
  "league.promote": number,
  "league.demote": number,
} satisfies Record<string, Reader>;

export type FieldName = keyof typeof FIELDS;
const FIELD_NAMES = Object.keys(FIELDS) as FieldName[];

/** What a field starts with. */
export function fieldText(settings: Partial<Settings>, name: FieldName): string {
  return [fieldValue(settings, name) ?? []].flat().join(", ");
}

/** The settings that have no field, as JSON. */
export function otherSettingsText(settings: Partial<Settings>): string {
  const filled = FIELD_NAMES.filter((name) => fieldValue(settings, name) !== undefined);
  const others = filled.reduce<Tree>((rest, name) => withValue(rest, name, undefined), settings);
  const lines = Object.entries(others).map(([name, value]) => `  "${name}": ${JSON.stringify(value)}`);
  return lines.length === 0 ? "" : `{\n${lines.join(",\n")}\n}`;
}

/** What `settingsOf` gives for a form that nobody has touched. */
export function asInForm(settings: Settings): SentSettings {
  const { display, prizes } = settings;
  return {
    ...settings,
    display: display === "time" ? display : undefined,
    prizes: prizes?.length ? prizes : undefined,
  };
}

/** The settings that the form holds. They are not checked here: the server names what is wrong. */
export function settingsOf(values: Values): SentSettings {
  let settings = parseOthers(values.text("others")?.trim() || "{}");
  for (const name of FIELD_NAMES) {
    const value = FIELDS[name](values, name);
    if (fieldValue(settings, name) !== undefined) {
      throw new Error(`Set ${name} in its own field, not under other settings.`);
    }
    if (value === undefined) continue;
    if (valueAt(settings, name) !== undefined) throw new Error(`${name} is set in its field and under other settings.`);
    settings = withValue(settings, name, value);
  }
  return settings;
}

/** A setting's value, if its field can hold it. Prizes by division are a list of objects, which no field can. */
function fieldValue(settings: Tree, name: FieldName): unknown {
  const value = valueAt(settings, name);
  return Array.isArray(value) && value.some(isObject) ? undefined : value;
}

function valueAt(settings: Tree, path: string): unknown {
  return path.split(".").reduce<unknown>((part, name) => (isObject(part) ? part[name] : undefined), settings);
}

/** Undefined removes the setting, and the object around it too if that is left empty. */
function withValue(settings: Tree, path: string, value: unknown): Tree {
  const [name, inner] = path.split(".");
  const { [name]: old, ...rest } = settings;
  const part = inner ? withValue(isObject(old) ? old : {}, inner, value) : value;
  return part === undefined || (isObject(part) && Object.keys(part).length === 0) ? rest : { ...rest, [name]: part };
}

function parseOthers(json: string): Tree {
  try {
    if (!json.startsWith("{")) throw new Error("it must start with {");
    return JSON.parse(json);
  } catch (error) {
    throw new Error(`The other settings are not a JSON object: ${(error as Error).message}`);
  }
}
