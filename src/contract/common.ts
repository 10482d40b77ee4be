import { z } from "zod";
import { LIMITS } from "./limits.ts";
import { parseTime } from "./time.ts";

const utf8 = new TextEncoder();

/** A UTF-16 unit takes one to three bytes, so most texts need no encoding to be measured. */
function fits(value: string, bytes: number): boolean {
  return value.length * 3 <= bytes || (value.length <= bytes && utf8.encode(value).length <= bytes);
}

export function text(bytes: number): z.ZodString {
  return z
    .string()
    .refine(
      (value) => value !== "" && fits(value, bytes) && value.isWellFormed(),
      `must be 1 to ${bytes} bytes of valid Unicode`,
    )
    .meta({ minLength: 1, maxLength: bytes });
}

const ID_RULE = "must be text, or an integer within ±(2^53 − 1)";

function idFrom(idText: z.ZodString): z.ZodType<string, string | number> {
  return z
    .union([idText, z.int(ID_RULE)], ID_RULE)
    .transform((value) => (typeof value === "string" ? value : `${value}`));
}

export const idText = text(LIMITS.idBytes);
export const playerIdText = idText.refine(
  (value) => value !== "." && value !== "..",
  "cannot be . or .., which no URL can carry",
);
export const id = idFrom(idText).meta({ title: "Id" });
export const playerId = idFrom(playerIdText).meta({ title: "PlayerId" });
export const optionalId = optionalText(id.nullable());

/** Many serialisers write an empty text for a field that was never set. */
export function optionalText<S extends z.ZodType>(
  schema: S,
): z.ZodOptional<z.ZodType<z.output<S> | undefined, z.input<S> | undefined>> {
  return prepared((value) => (value === "" ? undefined : value), schema.optional()).optional();
}

const NAME = `[A-Za-z0-9_-]{1,${LIMITS.nameBytes}}`;
const NAME_RULE = `1 to ${LIMITS.nameBytes} letters, digits, - or _`;
export const name = z.string().regex(new RegExp(`^${NAME}$`), `must be ${NAME_RULE}`);
export const seasonTarget = z
  .string()
  .regex(new RegExp(`^${NAME}(\\.${NAME})?$`), `must be a board's name (${NAME_RULE}) or a season id such as arena.1`)
  .describe("A season id, a board's name for its current season, or {board}.previous for the one before.");
export const boardPattern = z
  .string()
  .regex(new RegExp(`^(${NAME}\\*?|\\*)$`), "must be a board's name, or a prefix that ends in *");

const TIME_RULE = "must be a real RFC 3339 time with an offset, such as 2027-01-31T18:00:00Z";
/** A time that stays text. */
export const timeText = z
  .string()
  .refine((value) => !Number.isNaN(parseTime(value)), TIME_RULE)
  .meta({ format: "date-time" });
/** A time in a request: text on the wire, milliseconds once parsed. */
export const time = z.string().meta({ format: "date-time" }).transform(parseTime).pipe(z.number(TIME_RULE));

const SCORE_RULE = "must be a number, decimal text, or an array of those";
const scorePart = z.union([z.number(), z.string().max(LIMITS.scoreTextBytes)], SCORE_RULE);
export const sentScore = z
  .union([...scorePart.options, list(scorePart, 1, LIMITS.columns)], SCORE_RULE)
  .describe("A number or decimal text. On a board with columns, an array with one for each.")
  .meta({ title: "SentScore" });
export const score = z.union([z.number(), z.array(z.number())]).meta({ title: "Score" });
export type Score = z.output<typeof score>;

export const version = z.int().min(0);
export const count = z.int().min(0);
export const seasonStatus = z.enum(["UPCOMING", "OPEN", "CLOSING", "FROZEN", "FINAL"]).meta({ title: "SeasonStatus" });
export const reason = text(LIMITS.reasonBytes);

// Segments are kept as the keys of plain objects, which already have these.
export const segmentName = name.refine((value) => !(value in Object.prototype), "is a reserved word");
export const sentSegments = z.preprocess(
  (value: Record<string, string | number | null>, context) => {
    const names = typeof value === "object" && value !== null ? Object.keys(value) : [];
    if (names.length > LIMITS.segmentNames)
      context.addIssue(`must be an object with up to ${LIMITS.segmentNames} names`);
    // A record schema would skip this key in silence.
    if (names.includes("__proto__")) context.addIssue("__proto__ is a reserved word");
    if (!names.some((key) => value[key] === "")) return value;
    return Object.fromEntries(Object.entries(value).filter(([, given]) => given !== ""));
  },
  z.record(segmentName, id.nullable()),
);
export const segments = z.record(z.string(), z.string());

function jsonFault(value: unknown, levels: number): string | undefined {
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    return "holds a number too large to keep exactly; send it as a string";
  }
  if (typeof value !== "object" || value === null) return undefined;
  if (levels === 0) return `is nested over ${LIMITS.nesting} levels deep`;
  for (const inner of Object.values(value)) {
    const fault = jsonFault(inner, levels - 1);
    if (fault) return fault;
  }
  return undefined;
}

/** Any JSON value on the wire, and JSON text once parsed. Null counts as absent. */
export function jsonText(bytes: number): z.ZodOptional<z.ZodType<string | undefined, unknown>> {
  return z
    .unknown()
    .transform((value, context) => {
      if (value === null || value === undefined) return undefined;
      const fault = jsonFault(value, LIMITS.nesting);
      const json = fault ? "" : JSON.stringify(value);
      if (fault || !fits(json, bytes)) context.addIssue(fault ?? `is over ${bytes} bytes of JSON`);
      return json;
    })
    .describe(`Any JSON, up to ${bytes} bytes.`)
    .optional();
}

/** Tidies a value before a schema sees it, and leaves the schema's types and documentation as they are. */
export function prepared<S extends z.ZodType>(
  prepare: (value: unknown) => unknown,
  schema: S,
): z.ZodType<z.output<S>, z.input<S>> {
  return z.preprocess(prepare, schema) as z.ZodType<z.output<S>, z.input<S>>;
}

/** An array of limited length. Zod checks every item before the length, so one that is too long is cut first. */
export function list<S extends z.ZodType>(item: S, min: number, max: number): z.ZodType<z.output<S>[], z.input<S>[]> {
  const cut = (value: unknown): unknown =>
    Array.isArray(value) && value.length > max ? value.slice(0, max + 1) : value;
  return prepared(cut, z.array(item).min(min).max(max));
}

/** Many serialisers write null for a field that was never set. */
export function nullsAbsent<S extends z.ZodType>(schema: S): z.ZodType<z.output<S>, z.input<S>> {
  return prepared((value) => {
    if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
    if (!Object.values(value).includes(null)) return value;
    return Object.fromEntries(Object.entries(value).filter(([, field]) => field !== null));
  }, schema);
}
