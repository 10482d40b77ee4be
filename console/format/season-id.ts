/** What a form accepts as a board's name. */
export const BOARD_PATTERN = "[A-Za-z0-9_\\-]+";

/** The board of a season id such as `arena.3`, or of a board's own name. */
export function boardOf(target: string): string {
  return target.split(".")[0];
}
