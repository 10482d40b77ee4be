import { z } from "zod";
import { idText, name, playerIdText, prepared, seasonTarget, text, version } from "./common.ts";
import { LIMITS } from "./limits.ts";

/** A number that arrives as text, in a path or a query. */
export function numeric(schema: z.ZodNumber): z.ZodType<number, number> {
  return prepared((value) => (typeof value === "string" && /^-?\d+(\.\d+)?$/.test(value) ? +value : value), schema);
}

/** The default is stated twice because Zod leaves it out of the documentation of a value that it converts. */
export function numericOr(fallback: number, schema: z.ZodNumber): z.ZodDefault<z.ZodType<number, number>> {
  return numeric(schema.meta({ default: fallback })).default(fallback);
}

export const flag = prepared(
  (value) => (value === "true" ? true : value === "false" ? false : value),
  z.boolean("must be true or false"),
).default(false);

export const revision = z.int().min(1);

export const boardParams = z.strictObject({ board: name });
export const seasonParams = z.strictObject({ season: seasonTarget });
export const playerParams = z.strictObject({ player: playerIdText });
export const seasonPlayerParams = seasonParams.extend(playerParams.shape);
export const snapshotParams = seasonParams.extend({
  revision: z
    .union([numeric(revision), z.literal("latest")], "must be a number from 1, or latest")
    .describe("`latest` is the newest; for rewards, the newest that is approved."),
});
export const idParams = z.strictObject({ id: idText });

function splitSegment(text: string): { name: string; value?: string } {
  const colon = text.indexOf(":");
  return colon < 0 ? { name: text } : { name: text.slice(0, colon), value: text.slice(colon + 1) };
}

export const segment = z
  .string()
  .regex(/^[^:]+:[\s\S]+$/, "must be name:value, such as region:EU; a name alone is for reads of one player's rank")
  .describe("One segment, as name:value.")
  .transform(splitSegment)
  .pipe(z.object({ name, value: idText }))
  .optional();
/** For a route that names a player. */
export const playerSegment = z
  .string()
  .regex(/^[^:]+(:[\s\S]+)?$/, "must be name:value, such as region:EU, or a name alone for the player's own")
  .describe("One segment, as name:value. A name alone is the player's own.")
  .transform(splitSegment)
  .pipe(z.object({ name, value: idText.optional() }))
  .optional();
export const segmentQuery = z.strictObject({ segment });

/** Chooses the ranking and the version that a read sees. */
export const viewQuery = segmentQuery.extend({
  version: numeric(version).optional().describe("Read exactly this version. Needs a full season id."),
  min_version: numeric(version).optional().describe("Wait briefly for this version. Needs a full season id."),
});

export const pageQuery = z.strictObject({
  limit: numericOr(100, z.int().min(1).max(LIMITS.pageSize)),
  cursor: text(LIMITS.cursorBytes).optional().describe("From the page before."),
});
export const nextCursor = z.string().nullable().describe("Null on the last page.");
