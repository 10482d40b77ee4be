/** How a row reads, on a terminal and on the page. */
import { buildRatioOf, type Figure, type Finding, isMet, ratioOf } from "./row.ts";

const THREE_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const BOUND_UNITS = { value: "", ratio: "x", build: "x the other build" };

export function rounded(value: number): string {
  return THREE_DIGITS.format(value);
}

export function compact(value: number): string {
  return value.toLocaleString("en", { notation: "compact" });
}

export function exact(value: number): string {
  return value.toLocaleString("en");
}

export function pace({ perSecond, latencyMs }: Figure): string {
  const rate = perSecond === undefined ? [] : [`${rounded(perSecond)}/s`];
  const times = latencyMs ? [`${[latencyMs.p50, latencyMs.p99, latencyMs.p999].map(rounded).join(" / ")} ms`] : [];
  return [...rate, ...times].join(", ");
}

export function ratioText(ratio: number | undefined): string {
  return ratio === undefined ? "" : `${rounded(ratio)}x`;
}

export function verdict(finding: Finding): string {
  const { target } = finding;
  const met = isMet(finding);
  if (!target || met === undefined) return "";
  const bound = `${target.is === "at least" ? "≥" : "≤"} ${rounded(target.bound)}${BOUND_UNITS[target.of]}`;
  return `${bound}: ${met ? "met" : "MISSED"}`;
}

export function title({ name, note }: Finding): string {
  return note ? `${name} (${note})` : name;
}

export function terminalText(finding: Finding): string {
  const { unit, against, otherBuild } = finding;
  const line = (label: string, figure: Figure, ...rest: string[]): string =>
    [label.padEnd(58), `${rounded(figure.value).padStart(9)} ${unit.padEnd(9)}`, pace(figure).padEnd(38), ...rest]
      .join(" ")
      .trimEnd();
  return [
    line(title(finding), finding, ratioText(ratioOf(finding)).padStart(6), verdict(finding)),
    against && line(`    against ${against.name}`, against),
    otherBuild && line(`    beside ${otherBuild.name}`, otherBuild, ratioText(buildRatioOf(finding)).padStart(6)),
  ]
    .filter(Boolean)
    .join("\n");
}
