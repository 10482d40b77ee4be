import { ERASE_LINE, tell } from "./terminal.ts";

const BAR_WIDTH = 24;
const FIRST_LINE_MS = 2000;
const LONGEST_SILENCE_MS = 30_000;
let nextLineAt = FIRST_LINE_MS;

/** Draws a bar, on a terminal only. Without a share there is only the label. */
export function drawProgress(label: string, share?: number): void {
  if (!process.stderr.isTTY) return;
  const done = Math.min(share ?? 0, 1);
  const bar = "█".repeat(Math.round(done * BAR_WIDTH)).padEnd(BAR_WIDTH, "░");
  const line = share === undefined ? label : `${bar} ${`${Math.floor(done * 100)}`.padStart(3)}% ${label}`;
  process.stderr.write(ERASE_LINE + line.slice(0, (process.stderr.columns || 80) - 1));
}

/** Draws a bar on a terminal. Elsewhere it prints a line now and then, at growing intervals. */
export function showProgress(label: string, share?: number): void {
  drawProgress(label, share);
  const now = performance.now();
  if (process.stderr.isTTY || now < nextLineAt) return;
  nextLineAt = now + Math.min(now, LONGEST_SILENCE_MS);
  tell(share === undefined ? label : `${Math.floor(Math.min(share, 1) * 100)}% ${label}`);
}

export function clearProgress(): void {
  if (process.stderr.isTTY) process.stderr.write(ERASE_LINE);
}
