import type { JSX } from "preact";
import { numberText } from "../format/numbers.ts";
import { toneOf } from "../ui/tag.tsx";

/** Records by status, as one divided bar and in words. */
export function Outcomes({ counts }: { readonly counts: Readonly<Record<string, number>> }): JSX.Element {
  const seen = Object.entries(counts).filter(([, count]) => count > 0);
  return (
    <div>
      <div class="outcomes">
        {seen.map(([status, count]) => (
          <span key={status} data-tone={toneOf(status)} style={{ flexGrow: count }} />
        ))}
      </div>
      <small>{seen.map(([status, count]) => `${numberText(count)} ${status}`).join(" · ") || "No records yet"}</small>
    </div>
  );
}
