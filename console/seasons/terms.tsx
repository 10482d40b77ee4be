import type { JSX } from "preact";
import type { Snapshot } from "../../src/client/index.ts";
import { numberText } from "../format/numbers.ts";

const PLACES_SHOWN = 10;

export function pays({ brackets, prizes, team_brackets }: Snapshot): boolean {
  return [brackets, prizes, team_brackets].some((terms) => terms?.length);
}

/** The newest approved revision, which is the one that claims are paid from. */
export function payingRevision(snapshots: readonly Snapshot[]): Snapshot | undefined {
  return snapshots.findLast(({ approved, withdrawn }) => approved && !withdrawn);
}

/** The brackets and prizes of a revision. */
export function Terms({ snapshot }: { readonly snapshot: Snapshot }): JSX.Element {
  if (!pays(snapshot)) return <p>It has no brackets or prizes, so it pays nobody.</p>;
  const { brackets, prizes = [], team_brackets = [] } = snapshot;
  const amounts = prizes.filter((prize) => typeof prize === "number");
  const lists =
    amounts.length > 0 ? [{ amounts, division: undefined }] : prizes.filter((prize) => typeof prize !== "number");
  const lines = [
    ...lists.map((list) => `Prizes${divisionText(list.division)}: ${amountsText(list.amounts)}`),
    ...brackets.map((bracket) => `Bracket ${bracketText(bracket)}`),
    ...team_brackets.map((bracket) => `Team bracket ${bracketText(bracket)}`),
  ];
  return (
    <ul class="remarks">
      {lines.map((line) => (
        <li key={line}>{line}</li>
      ))}
    </ul>
  );
}

function divisionText(division: string | undefined): string {
  return division ? ` in ${division}` : "";
}

function amountsText(amounts: readonly number[]): string {
  const more = amounts.length > PLACES_SHOWN ? ` and ${numberText(amounts.length - PLACES_SHOWN)} more` : "";
  const total = amounts.reduce((sum, amount) => sum + BigInt(amount), 0n);
  return `${amounts.slice(0, PLACES_SHOWN).map(numberText).join(" · ")}${more} (${total.toLocaleString()} in all)`;
}

function bracketText({ name, max_rank, top_percent, division }: Snapshot["brackets"][number]): string {
  const reach = max_rank === undefined ? `the top ${top_percent}%` : `down to rank ${numberText(max_rank)}`;
  return `“${name}”${divisionText(division)}: ${reach}`;
}
