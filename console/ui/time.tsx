import type { JSX } from "preact";
import { timeText } from "../format/times.ts";

export function Time({ at }: { readonly at: string }): JSX.Element {
  return (
    <time dateTime={at} title={at}>
      {timeText(at)}
    </time>
  );
}
