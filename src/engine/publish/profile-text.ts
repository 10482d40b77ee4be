/**
 * A profile as shared memory holds it, so that a read can show it without parsing it:
 *
 *     | "1" if it is private, otherwise "0" | the JSON of the fields that an entry shows |
 */
import type { Profile } from "../../rules/access.ts";

const NO_FIELDS = "{}";

/** What a read needs of a profile. */
export interface ShownProfile extends Pick<Profile, "private"> {
  /** Undefined if there is no field to show. */
  readonly json?: string;
}

export function profileText({ display_name, avatar_url, private: hidden }: Profile): string {
  return (hidden ? "1" : "0") + JSON.stringify({ display_name, avatar_url });
}

export function shownProfile(text: string): ShownProfile {
  return { private: text[0] === "1", json: text.length > 1 + NO_FIELDS.length ? text.slice(1) : undefined };
}

export function parseProfile(text: string): Profile {
  const shown = shownProfile(text);
  return { ...JSON.parse(shown.json ?? NO_FIELDS), private: shown.private };
}
