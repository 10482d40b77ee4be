/** Converts between a board's settings and the form that edits them. */
import type { SentSettings, Settings } from "../../src/client/index.ts";
import type { Values } from "../ui/form.tsx";

const CHOICES = ["operator", "order", "ties", "display"] as const;
const NUMBERS = ["decimals", "min_score", "max_score", "review_above", "review_below", "grace_seconds"] as const;
const SWITCHES = ["public", "auto_approve", "carry_over"] as const;
const WITH_FIELDS: readonly string[] = [...CHOICES, ...NUMBERS, ...SWITCHES, "segments"];

/** The settings that have no field, as JSON. */
export function otherSettingsText(settings: Partial<Settings>): string {
  const others = Object.entries(settings).filter(([name]) => !WITH_FIELDS.includes(name));
  const lines = others.map(([name, value]) => `  "${name}": ${JSON.stringify(value)}`);
  return lines.length === 0 ? "" : `{\n${lines.join(",\n")}\n}`;
}

/** What `settingsOf` gives for a form that nobody has touched. */
export function asInForm(settings: Settings): SentSettings {
  return { ...settings, display: settings.display === "time" ? "time" : undefined };
}

/** The settings that the form holds. They are not checked here: the server names what is wrong. */
export function settingsOf(values: Values): SentSettings {
  const fields = Object.fromEntries([
    ...CHOICES.map((name) => [name, values.text(name)]),
    ...NUMBERS.map((name) => [name, values.number(name)]),
    ...SWITCHES.map((name) => [name, values.checked(name)]),
    ["segments", values.words("segments") ?? []],
  ]);
  const others = parseOthers(values.text("others")?.trim() || "{}");
  const twice = Object.keys(others).find((name) => WITH_FIELDS.includes(name));
  if (twice) throw new Error(`Set ${twice} in its own field, not under other settings.`);
  return { ...others, ...fields };
}

function parseOthers(text: string): object {
  try {
    if (!text.startsWith("{")) throw new Error("it must start with {");
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`The other settings are not a JSON object: ${(error as Error).message}`);
  }
}
