/**
 * Turns the contract's schemas into OpenAPI's named components, so that a generated client has a type for each object.
 * A schema is named by its `title`, or else by where it stands: the `buckets` of `HistogramResponse` are each a
 * `HistogramResponseBucketsItem`. Give a title to whatever several operations share.
 */
import { z } from "zod";

export type JsonSchema = z.core.JSONSchema.BaseSchema;
/** `input` is what a client sends, in which a field with a default may be left out. */
export type Direction = "input" | "output";

const COMPONENTS = "#/components/schemas/";

/** One whole schema, with no references. */
export function jsonSchema(schema: z.ZodType, io: Direction): JsonSchema {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, {
    io,
    override({ zodSchema, jsonSchema: json }) {
      // Without a format, generators for typed languages choose 32 bits.
      if (json.type === "integer") json.format = "int64";
      if ([json.type].flat().includes("number")) json.format = "double";
      if (json.minimum === Number.MIN_SAFE_INTEGER) delete json.minimum;
      if (json.maximum === Number.MAX_SAFE_INTEGER) delete json.maximum;
      if (!(zodSchema instanceof z.ZodObject)) return;
      // Answers gain fields, which must not break a client that was generated earlier.
      if (io === "output") delete json.additionalProperties;
      // Zod takes a union for optional if one of its members is preprocessed, as a score's list is.
      else
        json.required = Object.keys(zodSchema.shape).filter(
          (key) => !zodSchema.shape[key].safeParse(undefined).success,
        );
      if (json.required?.length === 0) delete json.required;
    },
  });
  return rest;
}

export function capitalised(words: string): string {
  return words.replace(/(?:^|[^A-Za-z0-9]+)(.)/g, (_, letter: string) => letter.toUpperCase());
}

export function referredName({ $ref }: JsonSchema): string | undefined {
  return $ref?.slice(COMPONENTS.length);
}

export class Components {
  readonly schemas: Record<string, JsonSchema> = {};

  /** Names the objects in a schema, and gives what stands in its place. Add all answers before any request. */
  add(schema: JsonSchema, place: string, io: Direction): JsonSchema {
    const { title, description, default: fallback, example: _, ...own } = schema;
    const name = title ?? place;
    const { properties, items, additionalProperties: values } = schema;
    if (properties) {
      const fields = Object.entries(properties as Record<string, JsonSchema>);
      own.properties = Object.fromEntries(
        fields.map(([key, field]) => [key, this.add(field, name + capitalised(key), io)]),
      );
    }
    if (items) own.items = this.add(items as JsonSchema, `${name}Item`, io);
    if (typeof values === "object") own.additionalProperties = this.add(values, `${name}Value`, io);
    if (schema.anyOf) own.anyOf = this.#members(schema.anyOf, name, io);
    if (schema.oneOf) {
      own.oneOf = this.#members(schema.oneOf, name, io);
      own.discriminator = discriminator(schema.oneOf, own.oneOf);
    }
    // A description and a default belong to the field, so two fields can share a type and differ in those.
    const type = title || properties || schema.oneOf ? this.#define(name, own, io) : own;
    return { ...type, description, default: fallback };
  }

  #members(members: JsonSchema[], name: string, io: Direction): JsonSchema[] {
    const isAlone = members.filter((member) => member.type !== "null").length === 1;
    return members.map((member) => {
      const mark = isAlone ? "" : (tagOf(member)?.value ?? member.required?.[0] ?? "");
      return this.add(member, name + capitalised(mark), io);
    });
  }

  #define(wanted: string, schema: JsonSchema, io: Direction): JsonSchema {
    const isFree = (name: string): boolean =>
      !this.schemas[name] || JSON.stringify(this.schemas[name]) === JSON.stringify(schema);
    let name = isFree(wanted) || io === "output" ? wanted : `${wanted}Input`;
    for (let n = 2; !isFree(name); n++) name = `${wanted}${n}`;
    this.schemas[name] = schema;
    return { $ref: COMPONENTS + name };
  }
}

/** The field whose fixed text tells a member of a union from the others. */
function tagOf({ properties = {} }: JsonSchema): { field: string; value: string } | undefined {
  for (const [field, { const: value }] of Object.entries(properties as Record<string, JsonSchema>)) {
    if (typeof value === "string") return { field, value };
  }
  return undefined;
}

function discriminator(members: JsonSchema[], references: JsonSchema[]): object | undefined {
  const tags = members.map(tagOf);
  if (!tags.every((tag) => tag !== undefined)) return undefined;
  const mapping = Object.fromEntries(tags.map(({ value }, i) => [value, references[i].$ref]));
  return { propertyName: tags[0].field, mapping };
}
