/** The results on the benchmarks page. Only rows from the newest build that was measured are shown as current. */
import { PUBLISHED, PUBLISHED_RUNTIME } from "./published.ts";
import { buildRatioOf, type Row, ratioOf } from "./row.ts";
import { markdownTable } from "./table.ts";
import { compact, ratioText, rounded, title, verdict } from "./wording.ts";

const HEAD = ["", "players", "rankledger", "a second", "compared with", "its figure", "ratio"];

export interface Selection {
  readonly current: Row[];
  readonly earlier: Row[];
  /** The labels of published rows that have no result. */
  readonly missing: string[];
}

/** Finds the published rows among these, and names each by its label. */
export function select(rows: readonly Row[]): Selection {
  const candidates = rows.filter(({ runtime }) => PUBLISHED_RUNTIME.test(runtime)).sort(newestFirst);
  const found: Row[] = [];
  const missing: string[] = [];
  for (const [label, name, players, workload] of PUBLISHED) {
    const row = candidates.find((one) => one.name === name && one.players === players && one.workload === workload);
    if (row) found.push({ ...row, name: label });
    else missing.push(`${label} (${compact(players)})`);
  }
  // The main table is that of the build with the most rows, and of two such, the newer.
  const rowsOf = (build: string): number => found.filter((row) => row.build === build).length;
  const builds = found.toSorted(newestFirst).map((row) => row.build);
  const [build] = builds.sort((a, b) => rowsOf(b) - rowsOf(a));
  return {
    current: found.filter((row) => row.build === build),
    earlier: found.filter((row) => row.build !== build),
    missing,
  };
}

export function resultsText({ current, earlier, missing }: Selection, chartFile: string): string {
  const parts = [
    `Build \`${current[0].build}\`, on ${settingsOf(current)}.`,
    `![Ratios to the peers](${chartFile})`,
    markdownTable(
      [...HEAD, "target"],
      current.map((row) => [...cellsOf(row), verdict(row)]),
    ),
  ];
  if (earlier.length > 0) {
    parts.push(
      "### From other builds",
      `These were measured on ${settingsOf(earlier)}.`,
      markdownTable(
        [...HEAD, "build"],
        earlier.map((row) => [...cellsOf(row), `\`${row.build}\``]),
      ),
    );
  }
  if (missing.length > 0) parts.push(`Not measured yet: ${missing.join("; ")}.`);
  return parts.join("\n\n");
}

function cellsOf(row: Row): string[] {
  const { value, unit, perSecond, otherBuild } = row;
  const byBuild = (row.target?.of === "build" || !row.against) && otherBuild;
  const other = byBuild ? { ...otherBuild, name: `build \`${otherBuild.name}\`` } : row.against;
  return [
    title(row),
    compact(row.players),
    `${rounded(value)} ${unit}`,
    perSecond === undefined ? "" : rounded(perSecond),
    other?.name ?? "",
    other ? rounded(other.value) : "",
    ratioText(byBuild ? buildRatioOf(row) : ratioOf(row)),
  ];
}

/** A run without peers names no Redis, and is otherwise the same setting as one with them. */
function settingsOf(rows: readonly Row[]): string {
  const settings = [...new Set(rows.map(({ runtime, machine }) => `${runtime}, ${machine}`))];
  return settings.filter((one) => !settings.some((other) => other !== one && other.startsWith(one))).join("; and on ");
}

function newestFirst(a: Row, b: Row): number {
  return Date.parse(b.measuredAt) - Date.parse(a.measuredAt);
}
