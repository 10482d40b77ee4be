/**
 * Makes an example from a schema. The schema itself checks it, so no example shows what the server would refuse.
 * A schema can bring its own, with `.meta({ example })`.
 */
import type { z } from "zod";
import type { JsonSchema } from "./schemas.ts";

/** What a text shows, by the name of its field. */
const TEXTS: readonly (readonly [RegExp, string])[] = [
  [/season/, "arena.1"],
  [/board|prefix/, "arena"],
  [/^player/, "ana"],
  [/^(friend|into)/, "bo"],
  [/^team/, "owls"],
  [/^(event|match)_id/, "match-17"],
  [/id$/, "case-17"],
  [/url$/, "https://example.com/hook"],
  [/^reason/, "confirmed by the replay"],
  [/^score/, "900"],
  [/^name/, "gold"],
];

/** `json` is the schema as JSON Schema, with no references. */
export function exampleOf(schema: z.ZodType, json: JsonSchema): unknown {
  for (const example of candidates(json, "")) if (schema.safeParse(example).success) return example;
  return undefined;
}

/** The plainest value comes first. The others are for rules that JSON Schema does not state, such as "one of these". */
function* candidates(schema: JsonSchema, field: string): Generator<unknown> {
  const members = schema.anyOf ?? schema.oneOf;
  if (members) {
    for (const member of members) yield* candidates(member, field);
  } else if (schema.example) {
    yield schema.example;
  } else if (schema.properties) {
    const { required = [] } = schema;
    const fields = Object.entries(schema.properties as Record<string, JsonSchema>);
    const values = fields.map(([key, inner]) => [key, plainest(inner, key)] as const);
    const least = Object.fromEntries(values.filter(([key]) => required.includes(key)));
    yield least;
    for (const [key, value] of values) yield { ...least, [key]: value };
  } else {
    yield schema.const ?? schema.default ?? schema.enum?.[0] ?? valueOfType(schema, field);
  }
}

function plainest(schema: JsonSchema, field: string): unknown {
  return candidates(schema, field).next().value;
}

function valueOfType(schema: JsonSchema, field: string): unknown {
  switch ([schema.type].flat()[0]) {
    case "string":
      if (schema.format === "date-time") return "2026-12-01T12:00:00Z";
      return TEXTS.find(([pattern]) => pattern.test(field))?.[1] ?? "text";
    case "integer":
    case "number":
      return field.endsWith("score") ? 900 : Math.max(schema.minimum ?? 1, 1);
    case "boolean":
      return false;
    case "array":
      return Array(schema.minItems || 1).fill(plainest((schema.items ?? {}) as JsonSchema, field));
    case "null":
      return null;
    default:
      return {};
  }
}
