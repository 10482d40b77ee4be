import { z } from "zod";
import { name, seasonTarget, text } from "../common.ts";
import { LIMITS } from "../limits.ts";
import { ADMIN, JSON_OK, type Operations, OWNER, PUBLIC_READ, ROLES } from "../operation.ts";
import { boardParams, nextCursor, pageQuery } from "../parameters.ts";
import { boardSettings, checkedSettings, type SentSettings } from "../settings.ts";
import { settingsFields, teams } from "../settings-fields.ts";

const board = z
  .object({
    board: z.string(),
    current_season: z.string().nullable().describe("The season that the board's name reads."),
    ...settingsFields.shape,
    next: settingsFields.optional().describe("Settings that wait for the next season."),
    etag: z.string().describe("As the ETag header. Send it as If-Match to change only what you have seen."),
  })
  .meta({ title: "Board" });
export type Board = z.output<typeof board>;

const presentation = board
  .pick({ board: true, current_season: true, order: true, operator: true, ties: true, decimals: true })
  .extend(settingsFields.pick({ display: true, columns: true, segments: true, tiers: true, league: true }).shape)
  .extend(settingsFields.pick({ series: true, best_of: true }).shape)
  .extend({ teams: teams.omit({ brackets: true }).optional() });

const ignored = z.unknown().optional().describe("Passed over, so that what a read gives can be sent back.");
const readOnly = { board: ignored, current_season: ignored, next: ignored, etag: ignored };

const replacement = checkedSettings(settingsFields.extend(readOnly).meta({ example: { order: "asc", decimals: 3 } }));

/** A JSON Merge Patch: null puts a setting back to its default. What it leaves is checked as a whole. */
export type SettingsPatch = { readonly [N in keyof SentSettings]?: SentSettings[N] | Record<string, unknown> | null };
const patchFields = Object.keys(settingsFields.shape).map((field) => [field, z.unknown().optional()]);
const patch = z
  .strictObject({ ...Object.fromEntries(patchFields), ...readOnly })
  .meta({ example: { public: true } })
  .describe("A JSON Merge Patch of the settings.") as z.ZodType<
  SettingsPatch & Partial<Record<keyof typeof readOnly, unknown>>,
  SettingsPatch
>;

const fromQuery = z.strictObject({ from: z.literal("next").optional().describe("Wait for the next season.") });

const template = z.object({ prefix: z.string(), ...settingsFields.shape }).meta({ title: "Template" });
export type Template = z.output<typeof template>;

const prefixParams = z.strictObject({ prefix: name });
export const deleted = z.object({ deleted: z.literal(true) }).meta({ title: "Deleted" });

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
    query: fromQuery,
    body: replacement,
    response: board,
  },
  patchBoard: {
    ...JSON_OK,
    summary: "Change some of a board's settings",
    access: ADMIN,
    params: boardParams,
    query: fromQuery,
    body: patch,
    response: board,
  },
  cancelNextSettings: {
    ...JSON_OK,
    summary: "Cancel the changes that wait for the next season",
    access: ADMIN,
    params: boardParams,
    response: board,
  },
  showBoard: {
    ...JSON_OK,
    summary: "Read how to show a board's scores",
    access: { ...PUBLIC_READ, roles: ROLES },
    params: boardParams,
    query: z.strictObject({
      season: seasonTarget.optional().describe("One of its seasons, in place of the current one."),
    }),
    response: presentation,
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
