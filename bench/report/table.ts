/** Every result, as Markdown. */
import { atMost, CPU, type Finding, type Row, ratioOf } from "./row.ts";
import { exact, pace, ratioText, rounded, title, verdict } from "./wording.ts";

const HEAD = ["", "rankledger", "rate, latency", "compared with", "its rate, latency", "ratio", "target"];
const [SMALLER, LARGER] = [5_000_000, 50_000_000];

/** A table for each size, workload, runtime and build, the largest first. */
export function tables(rows: readonly Row[]): string {
  const sections = bySetting(rows).map((group) => section(settingText(group[0]), group));
  const growth = growthOfCost(rows);
  if (growth.length > 0) sections.push(section(`Cost at ${exact(LARGER)} players ÷ cost at ${exact(SMALLER)}`, growth));
  const commands = new Set(rows.map((row) => `${row.build}  ${row.machine}  ${row.command}`));
  return [...sections, "Measured by:", `\`\`\`text\n${[...commands].join("\n")}\n\`\`\``].join("\n\n");
}

/** Leaves out the columns that are empty. */
export function markdownTable(head: readonly string[], body: readonly string[][]): string {
  const isUsed = (_: string, column: number): boolean => body.some((cells) => cells[column] !== "");
  return [head, head.map(() => "---"), ...body].map((cells) => `| ${cells.filter(isUsed).join(" | ")} |`).join("\n");
}

function bySetting(rows: readonly Row[]): Row[][] {
  const groups = new Map<string, Row[]>();
  for (const row of rows.toSorted((a, b) => b.players - a.players)) {
    groups.set(settingText(row), [...(groups.get(settingText(row)) ?? []), row]);
  }
  return [...groups.values()];
}

function settingText({ players, workload, runtime, build }: Row): string {
  return `${exact(players)} players, ${workload} workload, ${runtime}, build ${build}`;
}

function growthOfCost(rows: readonly Row[]): Finding[] {
  const costs = rows.filter((row) => row.unit === CPU);
  const growth = new Map<string, Finding>();
  for (const large of costs.filter((row) => row.players === LARGER)) {
    const setting = settingText({ ...large, players: SMALLER });
    const small = costs.find((row) => row.name === large.name && settingText(row) === setting);
    if (!small) continue;
    // One measurement that is compared with two peers has two rows.
    const name = large.name.replace(/, against .*/, "");
    const note = `${large.workload}, ${large.runtime}, build ${large.build}`;
    growth.set(name + note, { name, note, unit: "times", value: large.value / small.value, target: atMost(1.5) });
  }
  return [...growth.values()];
}

function section(heading: string, findings: readonly Finding[]): string {
  return `### ${heading}\n\n${markdownTable(HEAD, findings.map(cellsOf))}`;
}

function cellsOf(finding: Finding): string[] {
  const { value, unit, against } = finding;
  const other = against ? [`${against.name}: ${rounded(against.value)}`, pace(against)] : ["", ""];
  return [
    title(finding),
    `${rounded(value)} ${unit}`,
    pace(finding),
    ...other,
    ratioText(ratioOf(finding)),
    verdict(finding),
  ];
}
