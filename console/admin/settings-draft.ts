/** Converts between a board's settings and the draft that the form edits. */
import type { SentSettings } from "../../src/client/index.ts";
import { FieldError } from "../ui/refusals.ts";
import { isObject } from "./settings-changes.ts";
import { type Draft, FIELDS, type InputField, rowsOf, type SettingField } from "./settings-form.ts";

type Tree = Readonly<Record<string, unknown>>;
type PrizeList = { readonly division?: string; readonly amounts?: readonly number[] };

/** The form has one choice for the kind of schedule, and keeps the divisions' prizes apart from everyone's. */
export function draftOf(settings: SentSettings): Draft {
  const { schedule, prizes = [] } = settings as { schedule?: Tree; prizes?: unknown[] };
  const lists = (prizes.some(isObject) ? prizes : [{ amounts: prizes }]) as PrizeList[];
  return draftOfFields(FIELDS, {
    ...settings,
    schedule: { ...schedule, every: schedule?.every ?? ["cron", "windows"].find((kind) => schedule?.[kind]) },
    prizes: lists.find(({ division }) => !division)?.amounts,
    division_prizes: lists.filter(({ division }) => division),
  });
}

/** The settings that a draft holds. They are not checked here: the server names what is wrong. */
export function settingsOf(draft: Draft): SentSettings {
  const { division_prizes, ...read } = readFields(FIELDS, draft, draft, "") as Tree;
  let settings: Tree = read;
  const kind = draft["schedule.every"];
  if (kind === "cron" || kind === "windows") {
    const path = `schedule.${kind}`;
    if (!valueAt(settings, path)) throw new FieldError(path, "The schedule needs this.");
    settings = withValue(settings, "schedule.every", undefined);
  }
  if (!Array.isArray(division_prizes)) return settings;
  return { ...settings, prizes: [...division_prizes, ...(read.prizes ? [{ amounts: read.prizes }] : [])] };
}

export function shownFields(fields: readonly SettingField[], whole: Draft): SettingField[] {
  return fields.filter(({ when }) => !when || when(whole));
}

/** What the API calls a field of a row, like `brackets[0].name`. */
export function pathIn(row: string, { path }: SettingField): string {
  return [row, path].filter(Boolean).join(".");
}

/** A field's value in words. It is empty if the field is blank. */
export function fieldText(field: SettingField, draft: Draft): string {
  const text = draft[field.path] as string | undefined;
  if (field.kind === "check") return text ? "Yes" : "No";
  if (field.kind === "choice") return field.options[text ?? ""] ?? Object.values(field.options)[0];
  if (field.kind !== "list") return (field.kind === "time" ? text?.replace("T", " ") : text) ?? "";
  const rowText = (row: Draft): string =>
    field.fields
      .filter((part) => row[part.path])
      .map((part, i) =>
        i === 0 ? fieldText(part, row) : `${part.label.replace(/^Or /, "").toLowerCase()} ${fieldText(part, row)}`,
      )
      .join(", ");
  return rowsOf(draft, field.path).map(rowText).join("; ");
}

function draftOfFields(fields: readonly SettingField[], source: unknown): Draft {
  return Object.fromEntries(fields.map((field) => [field.path, draftValue(field, valueAt(source, field.path))]));
}

function draftValue(field: SettingField, value: unknown): Draft[string] {
  if (field.kind === "list") return ((value ?? []) as unknown[]).map((row) => draftOfFields(field.fields, row));
  if (field.kind === "choice") return `${value}` in field.options ? `${value}` : undefined;
  if (field.kind === "check") return value ? "on" : "";
  if (field.kind !== "time") return [value ?? []].flat().join(", ");
  const date = new Date(value as string);
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return local.toISOString().replace(/(:00)?\.000Z$|Z$/, "");
}

function readFields(fields: readonly SettingField[], draft: Draft, whole: Draft, row: string): unknown {
  let read: Tree = {};
  for (const field of shownFields(fields, whole)) {
    const value = readField(field, draft, whole, pathIn(row, field));
    if (field.path === "") return value ?? "";
    read = withValue(read, field.path, value);
  }
  return read;
}

function readField(field: SettingField, draft: Draft, whole: Draft, name: string): unknown {
  if (field.kind === "list") {
    const rows = rowsOf(draft, field.path).map((row, i) => readFields(field.fields, row, whole, `${name}[${i}]`));
    return rows.length > 0 ? rows : undefined;
  }
  const text = (draft[field.path] as string | undefined) ?? "";
  if (field.kind === "choice") return text || Object.keys(field.options)[0] || undefined;
  if (field.kind === "check") return text !== "";
  return text.trim() === "" ? undefined : parse(field.kind, text.trim(), name);
}

function parse(kind: InputField["kind"], text: string, name: string): unknown {
  if (kind === "text") return text;
  if (kind === "number") return Number(text);
  if (kind === "time") return new Date(text).toISOString();
  const words = text.match(/[^,\s]+/g) ?? [];
  if (kind === "words") return words;
  return words.map((word) => {
    // The leading zeros of 000 give away a thousands separator, which would make two amounts of one.
    if (/^(0|[1-9]\d*)(\.\d+)?$/.test(word)) return Number(word);
    throw new FieldError(name, `Write plain numbers with commas between, like 1000, 500. This has ${word}.`);
  });
}

function valueAt(source: unknown, path: string): unknown {
  return path
    .split(".")
    .filter(Boolean)
    .reduce((part, name) => (isObject(part) ? part[name] : undefined), source);
}

/** Undefined removes the setting, and the object around it too if that is left empty. */
function withValue(settings: Tree, path: string, value: unknown): Tree {
  const [name, inner] = path.split(".");
  const { [name]: old, ...rest } = settings;
  const part = inner ? withValue(isObject(old) ? old : {}, inner, value) : value;
  return part === undefined || (isObject(part) && Object.keys(part).length === 0) ? rest : { ...rest, [name]: part };
}
