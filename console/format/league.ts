import type { League } from "../../src/client/index.ts";

export type Zone = League["entries"][number]["zone"];

/** A league's seats can be read as these segments. */
export const SEAT_SEGMENTS = ["division", "cohort"];

/** What a zone meant for a player, once the season was over. */
export const ZONE_OUTCOMES: Readonly<Record<Zone, string>> = { promote: "promoted", stay: "stayed", demote: "demoted" };
