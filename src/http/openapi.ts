import { z } from "zod";
import { END_LINE, MARKED_LINES } from "../contract/end-line.ts";
import type { Access, Operation } from "../contract/operation.ts";
import { OPERATIONS, type OperationName } from "../contract/operations.ts";
import { problem } from "../contract/problem.ts";
import { ROUTES } from "../contract/routes.ts";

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

/** The OpenAPI 3.1 document, from the schemas that validate requests. */
export function openApiDocument(version: string): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const [name, { method, path }] of Object.entries(ROUTES)) {
    paths[path] = { ...paths[path], [method.toLowerCase()]: describe(name as OperationName) };
  }
  const content = { "application/problem+json": { schema: jsonSchema(problem, "output") } };
  return {
    openapi: "3.1.0",
    info: { title: "rankledger", version, license: { name: "MIT", identifier: "MIT" } },
    paths,
    components: {
      securitySchemes: { bearer: { type: "http", scheme: "bearer", description: "An API key or a token." } },
      responses: { problem: { description: "A refusal or a failure.", content } },
    },
  };
}

function describe(name: OperationName): object {
  const { summary, access, params, query, body, response, answer, status }: Operation = OPERATIONS[name];
  return {
    operationId: name,
    summary,
    description: `Open to ${audienceOf(access).join("; ")}.`,
    security: access.public ? [{ bearer: [] }, {}] : [{ bearer: [] }],
    parameters: [...parameters(params, "path"), ...parameters(query, "query")],
    requestBody: body && {
      required: !body.safeParse({}).success,
      content: { [MEDIA_TYPES.json]: { schema: jsonSchema(body, "input") } },
    },
    responses: {
      [status]: {
        description: ANSWERS[answer],
        content: { [MEDIA_TYPES[answer]]: { schema: jsonSchema(response, "output") } },
      },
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

function parameters(schema: z.ZodType | undefined, where: "path" | "query"): object[] {
  if (!schema) return [];
  const { properties = {}, required = [] } = jsonSchema(schema, "input");
  return Object.entries(properties).map(([name, property]) => ({
    name,
    in: where,
    required: where === "path" || required.includes(name),
    description: typeof property === "object" ? property.description : undefined,
    schema: property,
  }));
}

function jsonSchema(schema: z.ZodType, io: "input" | "output"): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io });
  return rest;
}
