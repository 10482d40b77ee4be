import type { z } from "zod";
import { END_LINE, MARKED_LINES } from "../../contract/end-line.ts";
import type { Access, Operation } from "../../contract/operation.ts";
import { OPERATIONS, type OperationName } from "../../contract/operations.ts";
import { problem } from "../../contract/problem.ts";
import { ROUTES } from "../../contract/routes.ts";
import { exampleOf } from "./examples.ts";
import { Components, capitalised, type Direction, type JsonSchema, jsonSchema } from "./schemas.ts";

const MEDIA_TYPES = {
  json: "application/json",
  lines: "application/x-ndjson",
  sse: "text/event-stream",
} as const;

const ANSWERS = {
  json: "The answer.",
  lines: `JSON Lines. The schema is that of one line. With "Accept: ${MARKED_LINES}", a whole answer ends with the line ${END_LINE.trim()}.`,
  sse: "Server-Sent Events. The schema is that of one event's data.",
} as const;

/** Generators make a class of each tag. An operation's tag follows from the start of its path. */
const TAGS = [
  { prefix: "/v1/", name: "Reading", description: "What a game shows. Browsers on other origins may call these." },
  { prefix: "/internal/", name: "Backend", description: "For game servers and moderators." },
  { prefix: "/", name: "Admin", description: "Boards, seasons, keys and the service itself." },
] as const;

export type Content = Record<string, { readonly schema: JsonSchema; readonly example: unknown }>;

interface Parameter {
  readonly name: string;
  readonly in: "path" | "query";
  readonly required: boolean;
  readonly description: string | undefined;
  readonly schema: JsonSchema;
  readonly example: unknown;
}

export interface DescribedOperation {
  readonly operationId: string;
  readonly tags: readonly string[];
  readonly summary: string;
  readonly description: string;
  readonly security: readonly object[];
  readonly parameters: readonly Parameter[];
  readonly requestBody: { readonly required: boolean; readonly content: Content } | undefined;
  readonly responses: Record<string, { readonly description: string; readonly content: Content } | { $ref: string }>;
}

export interface OpenApiDocument {
  readonly openapi: string;
  readonly info: { readonly title: string; readonly version: string; readonly license: object };
  readonly tags: readonly { readonly name: string; readonly description: string }[];
  readonly paths: Record<string, Record<string, DescribedOperation>>;
  readonly components: {
    readonly schemas: Record<string, JsonSchema>;
    readonly securitySchemes: object;
    readonly responses: object;
  };
}

/** The OpenAPI 3.1 document, from the schemas that validate requests. */
export function openApiDocument(version: string): OpenApiDocument {
  const components = new Components();
  const contentOf = (type: string, schema: z.ZodType, place: string, io: Direction): Content => {
    const json = jsonSchema(schema, io);
    return { [type]: { schema: components.add(json, place, io), example: exampleOf(schema, json) } };
  };
  const names = Object.keys(ROUTES) as OperationName[];
  const failure = contentOf("application/problem+json", problem, "Problem", "output");
  const answers = names.map((name) => {
    const { response, answer }: Operation = OPERATIONS[name];
    return contentOf(MEDIA_TYPES[answer], response, `${capitalised(name)}Response`, "output");
  });
  const paths: OpenApiDocument["paths"] = {};
  for (const [i, name] of names.entries()) {
    const { method, path } = ROUTES[name];
    const { body }: Operation = OPERATIONS[name];
    const requestBody = body && {
      required: !body.safeParse({}).success,
      content: contentOf(MEDIA_TYPES.json, body, `${capitalised(name)}Request`, "input"),
    };
    paths[path] = { ...paths[path], [method.toLowerCase()]: describe(name, requestBody, answers[i]) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "rankledger", version, license: { name: "MIT", identifier: "MIT" } },
    tags: TAGS.map(({ name, description }) => ({ name, description })),
    paths,
    components: {
      schemas: components.schemas,
      securitySchemes: { bearer: { type: "http", scheme: "bearer", description: "An API key or a token." } },
      responses: { problem: { description: "A refusal or a failure.", content: failure } },
    },
  };
}

function describe(
  name: OperationName,
  requestBody: DescribedOperation["requestBody"],
  content: Content,
): DescribedOperation {
  const { summary, access, params, query, answer, status }: Operation = OPERATIONS[name];
  const [tag] = TAGS.filter(({ prefix }) => ROUTES[name].path.startsWith(prefix));
  return {
    operationId: name,
    tags: [tag.name],
    summary,
    description: `Open to ${audienceOf(access).join("; ")}.`,
    security: access.public ? [{ bearer: [] }, {}] : [{ bearer: [] }],
    parameters: [...parameters(params, "path"), ...parameters(query, "query")],
    requestBody,
    responses: {
      [status]: { description: ANSWERS[answer], content },
      default: { $ref: "#/components/responses/problem" },
    },
  };
}

function audienceOf(access: Access): string[] {
  const roles = [...new Set([...access.roles, "admin"])].join(" or ");
  return [
    `keys with the role ${roles}${access.allBoards ? " and no limit on boards" : ""}`,
    access.playerToken && (access.playerToken === "own" ? "the player's own token" : "player tokens"),
    access.matchToken && "match and workload tokens",
    access.public && "anyone, on a public board",
  ].filter((audience) => audience !== undefined);
}

function parameters(schema: z.ZodType | undefined, where: Parameter["in"]): Parameter[] {
  if (!schema) return [];
  const json = jsonSchema(schema, "input");
  const { properties = {}, required = [] } = json;
  const examples = exampleOf(schema, json) as Record<string, unknown> | undefined;
  return Object.entries(properties as Record<string, JsonSchema>).map(([name, property]) => ({
    name,
    in: where,
    required: where === "path" || required.includes(name),
    description: property.description,
    schema: property,
    example: examples?.[name],
  }));
}
