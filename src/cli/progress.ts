import { ERASE_LINE } from "./terminal.ts";

const BAR_WIDTH = 24;

/** Draws a bar, on a terminal only. Without a share there is only the label. */
export function drawProgress(label: string, share?: number): void {
  if (!process.stderr.isTTY) return;
  const done = Math.min(share ?? 0, 1);
  const bar = "█".repeat(Math.round(done * BAR_WIDTH)).padEnd(BAR_WIDTH, "░");
  const line = share === undefined ? label : `${bar} ${`${Math.floor(done * 100)}`.padStart(3)}% ${label}`;
  process.stderr.write(ERASE_LINE + line.slice(0, (process.stderr.columns || 80) - 1));
}

export function clearProgress(): void {
  if (process.stderr.isTTY) process.stderr.write(ERASE_LINE);
}
