import type { JSX } from "preact";
import type { Score } from "../../src/client/index.ts";
import { scoreText } from "../format/numbers.ts";

type ChangedValue = Score | string | null | undefined;

export function Change({ from, to }: { readonly from: ChangedValue; readonly to: ChangedValue }): JSX.Element {
  if (textOf(from) === textOf(to)) return <span class="note">{textOf(to)}</span>;
  return (
    <span>
      <span class="note">{textOf(from)} →</span> <strong>{textOf(to)}</strong>
    </span>
  );
}

function textOf(value: ChangedValue): string {
  if (value === null || value === undefined) return "none";
  return typeof value === "string" ? value : scoreText(value);
}
