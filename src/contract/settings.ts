import type { z } from "zod";
import { nullsAbsent } from "./common.ts";
import { clashOf } from "./setting-clashes.ts";
import { type SettingsFields, settingsFields } from "./settings-fields.ts";

/** Adds the checks that span several settings. */
export function checkedSettings<S extends z.ZodType<SettingsFields>>(fields: S): z.ZodType<z.output<S>, z.input<S>> {
  return nullsAbsent(
    fields.superRefine((board, context) => {
      const clash = context.issues.length === 0 && clashOf(board);
      if (clash) context.addIssue(clash);
    }),
  );
}

export const boardSettings = checkedSettings(settingsFields);

export type Settings = z.output<typeof boardSettings>;
export type SentSettings = z.input<typeof boardSettings>;
