import type { JSX } from "preact";
import type { Score } from "../../src/client/index.ts";
import { scoreText } from "../format/numbers.ts";

type Value = Score | string | null;

export function Change({ from, to }: { readonly from: Value; readonly to: Value }): JSX.Element {
  return (
    <span>
      <span class="note">{textOf(from)} →</span> <strong>{textOf(to)}</strong>
    </span>
  );
}

function textOf(value: Value): string {
  if (value === null) return "none";
  return typeof value === "string" ? value : scoreText(value);
}
