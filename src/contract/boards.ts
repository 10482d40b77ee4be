import { z } from "zod";
import { name, text } from "./common.ts";
import { LIMITS } from "./limits.ts";
import { ADMIN, JSON_OK, type Operations, OWNER, ROLES } from "./operation.ts";
import { boardParams, nextCursor, pageQuery } from "./parameters.ts";
import { boardSettings, settingsFields } from "./settings.ts";

const board = z.object({
  board: z.string(),
  current_season: z.string().nullable().describe("The season that the board's name reads."),
  ...settingsFields.shape,
  next: settingsFields.optional().describe("Settings that wait for the next season."),
});
export type Board = z.output<typeof board>;

const template = z.object({ prefix: z.string(), ...settingsFields.shape });
export type Template = z.output<typeof template>;

const prefixParams = z.strictObject({ prefix: name });
export const deleted = z.object({ deleted: z.literal(true) });

export const boardOperations = {
  listBoards: {
    ...JSON_OK,
    summary: "List the boards that the key may touch, by name",
    access: { roles: ROLES },
    query: pageQuery.extend({
      prefix: name.optional(),
      search: text(LIMITS.nameBytes).optional().describe("Any part of the name, in any case."),
    }),
    response: z.object({ boards: z.array(board), next_cursor: nextCursor }),
  },
  getBoard: {
    ...JSON_OK,
    summary: "Read a board's settings",
    access: ADMIN,
    params: boardParams,
    response: board,
  },
  putBoard: {
    ...JSON_OK,
    summary: "Create a board, or replace its settings",
    access: ADMIN,
    params: boardParams,
    query: z.strictObject({ from: z.literal("next").optional().describe("Wait for the next season.") }),
    body: boardSettings,
    response: board,
  },
  deleteBoard: {
    ...JSON_OK,
    summary: "Delete a board with all its seasons",
    access: ADMIN,
    params: boardParams,
    query: z.strictObject({ confirm: name.optional().describe("The board's name. Needed once it has scores.") }),
    response: deleted,
  },
  listTemplates: {
    ...JSON_OK,
    summary: "List the templates",
    access: OWNER,
    response: z.object({ templates: z.array(template) }),
  },
  putTemplate: {
    ...JSON_OK,
    summary: "Have boards whose name starts with a prefix created on their first write",
    access: OWNER,
    params: prefixParams,
    body: boardSettings,
    response: template,
  },
  deleteTemplate: {
    ...JSON_OK,
    summary: "Delete a template and keep the boards made from it",
    access: OWNER,
    params: prefixParams,
    response: deleted,
  },
} satisfies Operations;
