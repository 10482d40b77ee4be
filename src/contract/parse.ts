import { z } from "zod";
import type { ErrorCode } from "./errors.ts";
import type { BatchRule, Operation } from "./operation.ts";
import { type Batch, type Input, OPERATIONS, type OperationName } from "./operations.ts";

/** A request that does not fit the contract. The message names the field and the cause. */
export class InvalidInput extends Error {
  readonly code: ErrorCode;

  constructor(code: ErrorCode, detail: string) {
    super(detail);
    this.name = "InvalidInput";
    this.code = code;
  }
}

export interface RawInput {
  readonly params?: unknown;
  readonly query?: unknown;
  /** Parsed JSON, or undefined for an empty body. */
  readonly body?: unknown;
}

const NOTHING = z.strictObject({});
const ISSUES_SHOWN = 3;
const NAME_SHOWN = 80;

const compiledSchemas = new Map<z.ZodType, z.ZodType>();

/** Checks a request against its operation, but for a query that is checked already. Throws `InvalidInput`. */
export function parseInput<N extends OperationName>(
  name: N,
  raw: RawInput,
  query: Input<N>["query"] = parseQuery(name, raw.query),
): Input<N> {
  const { params, body, batch }: Operation = OPERATIONS[name];
  return {
    params: parsePart(params, raw.params, "path parameter"),
    query,
    body: batch ? parseBatch(batch, raw.body) : parsePart(body, raw.body, "field"),
  } as Input<N>;
}

export function parseQuery<N extends OperationName>(name: N, raw: unknown): Input<N>["query"] {
  const { query }: Operation = OPERATIONS[name];
  return parsePart(query, raw, "query parameter") as Input<N>["query"];
}

function parsePart(schema: z.ZodType | undefined, value: unknown, noun: string): unknown {
  if (!schema && value === undefined) return undefined;
  const given = value === undefined ? {} : value;
  const parsed = compiled(schema ?? NOTHING).safeParse(given);
  if (!parsed.success) throw new InvalidInput("invalid_request", explain(parsed.error, given, noun));
  return schema && parsed.data;
}

/** On first use, since most operations are never called on most threads. */
function compiled(schema: z.ZodType): z.ZodType {
  let fast = compiledSchemas.get(schema);
  if (!fast) {
    fast = z.compile(schema);
    compiledSchemas.set(schema, fast);
  }
  return fast;
}

function parseBatch({ field, item: itemSchema, limit, code }: BatchRule, body: unknown): Batch<unknown> {
  const item = compiled(itemSchema);
  const parseItem = (value: unknown): unknown => {
    const parsed = item.safeParse(value);
    return parsed.success ? parsed.data : { status: "rejected", code, detail: explain(parsed.error, value) };
  };
  if (typeof body !== "object" || body === null || !(field in body)) {
    const parsed = item.safeParse(body);
    if (!parsed.success) throw new InvalidInput(code, explain(parsed.error, body));
    return { single: true, items: [parsed.data] };
  }
  const { [field]: items, ...others } = body as Record<string, unknown>;
  parsePart(NOTHING, others, "field");
  if (!Array.isArray(items)) throw new InvalidInput("invalid_request", `${field}: must be an array`);
  if (items.length > limit) {
    throw new InvalidInput("too_large", `${field}: a batch holds up to ${limit}, and this has ${items.length}`);
  }
  return { single: false, items: items.map(parseItem) };
}

/** One line that says what is wrong with a value, and where. */
export function explain(error: z.ZodError, value: unknown, noun = "field"): string {
  // A misspelt name also shows up as a missing one, and the misspelling is the more useful to hear of.
  const unknownFirst = error.issues.toSorted(
    (a, b) => +(b.code === "unrecognized_keys") - +(a.code === "unrecognized_keys"),
  );
  return unknownFirst
    .slice(0, ISSUES_SHOWN)
    .map((issue) => explainIssue(issue, value, noun))
    .join("; ");
}

function explainIssue(issue: z.core.$ZodIssue, root: unknown, noun: string): string {
  const at = (...more: string[]): string => z.core.toDotPath([...issue.path, ...more]).slice(0, NAME_SHOWN);
  if (issue.code === "unrecognized_keys") {
    const names = issue.keys.slice(0, ISSUES_SHOWN).map((key) => at(key));
    return `unknown ${noun} ${names.join(", ")}`;
  }
  const message = (issue.code === "invalid_key" ? issue.issues[0] : issue).message.replace(/^Invalid input: /, "");
  if (issue.path.length === 0) return message;
  const given = issue.path.reduce<unknown>((inner, key) => (inner as Record<PropertyKey, unknown>)?.[key], root);
  return given === undefined ? `${at()} is missing` : `${at()}: ${message}`;
}
