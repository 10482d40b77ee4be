import type { JSX } from "preact";
import type { Season } from "../../src/client/index.ts";
import { payingRevision, pays } from "./terms.tsx";

/** Whether a frozen season can be paid, and if not, the next step. */
export function Verdict({
  season: { status, snapshots, needs_revision },
}: {
  readonly season: Season;
}): JSX.Element | null {
  const newest = snapshots.at(-1);
  if (!newest || !["FROZEN", "FINAL"].includes(status)) return null;
  const { revision } = newest;
  if (newest.approved && !needs_revision) {
    return (
      <p class="success" role="status">
        {pays(newest)
          ? `Ready to pay from revision ${revision}.`
          : `Revision ${revision} is approved. It has no brackets or prizes, so it pays nobody. To pay, add some in Settings and make a new revision.`}
      </p>
    );
  }
  const paying = payingRevision(snapshots);
  const overtaken = newest.withdrawn
    ? `Revision ${revision} is withdrawn.`
    : `A correction has overtaken revision ${revision}.`;
  return (
    <p class="caution" role="status">
      {needs_revision ? `${overtaken} Make a new revision, and approve it.` : `Revision ${revision} awaits approval.`}
      {paying && pays(paying) && ` Until then, claims are paid from revision ${paying.revision}.`}
    </p>
  );
}
