import type { JSX } from "preact";

/** What the colours of a cohort's rows mean. */
export function Zones(): JSX.Element {
  return (
    <p class="zones note">
      <span data-zone="promote">Promotion zone</span>
      <span data-zone="demote">Demotion zone</span>
    </p>
  );
}
