/** What processes have cost, from /proc. */
import { readdirSync, readFileSync } from "node:fs";

const TICKS_PER_SECOND = 100;
// Fields of /proc/PID/stat, counted from the one after the name. The times are its own and its reaped children's.
const [PARENT, FIRST_TIME, TIMES] = [1, 11, 4];

/** User and system time of these processes: every thread, and every descendant, living or not. */
export function cpuSeconds(pids: readonly number[]): number {
  const processes = readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) ? statOf(Number(name)) : []));
  const family = new Set(pids);
  let ticks = 0;
  for (const member of family) {
    for (const { pid, parent, spent } of processes) {
      if (pid === member) ticks += spent;
      if (parent === member) family.add(pid);
    }
  }
  return ticks / TICKS_PER_SECOND;
}

export function residentBytes(pid: number): number {
  return sizeIn(pid, /VmRSS:\s*(\d+)/);
}

/** The most that the process has ever had. */
export function peakBytes(pid: number): number {
  return sizeIn(pid, /VmHWM:\s*(\d+)/);
}

function sizeIn(pid: number, kibibytes: RegExp): number {
  return 1024 * Number(kibibytes.exec(readFileSync(`/proc/${pid}/status`, "latin1"))?.[1]);
}

function statOf(pid: number): { pid: number; parent: number; spent: number }[] {
  try {
    const text = readFileSync(`/proc/${pid}/stat`, "latin1");
    const fields = text.slice(text.lastIndexOf(")") + 2).split(" ");
    const spent = fields.slice(FIRST_TIME, FIRST_TIME + TIMES).reduce((sum, field) => sum + Number(field), 0);
    return [{ pid, parent: Number(fields[PARENT]), spent }];
  } catch {
    // It ended after the listing.
    return [];
  }
}
