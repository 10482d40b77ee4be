/** The shared readers and writers name the command line's flags. These are the console's controls for them. */
export const FLAG_LABELS = {
  player: "Player",
  score: "Score",
  time: "Time of the result",
  timezone: "Time zone",
  "date-order": "Order of dates",
  decimal: "Decimal mark",
  sheet: "Sheet",
  encoding: "Text encoding",
  round: "Round scores",
  "ignore-places": "Ignore the file's places",
  label: "Label",
  again: "Add only the rows that differ",
  format: "JSON Lines",
} as const;

const FLAG = /(?:(pass) )?--([a-z-]+)(?: (?:point or --decimal comma|dmy or mdy|jsonl))?/g;
/** Users' text is quoted in a message, and must stay as it is. */
const QUOTED_OR_FLAG = new RegExp(`"(?:[^"\\\\]|\\\\.)*"|${FLAG.source}`, "g");

export function withoutFlags(message: string): string {
  return message.replace(QUOTED_OR_FLAG, (whole, verb?: string, flag?: string) => {
    if (flag === "undated") return "choose “None” there";
    const label = FLAG_LABELS[flag as keyof typeof FLAG_LABELS];
    return label ? `${verb ? "choose " : ""}“${label}”` : whole;
  });
}
