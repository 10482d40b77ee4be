import type { JSX } from "preact";

export function Change({ from, to }: { readonly from: string; readonly to: string }): JSX.Element {
  return (
    <span>
      <span class="note">{from} →</span> <strong>{to}</strong>
    </span>
  );
}
