import type { JSX } from "preact";
import type { Status } from "../../src/client/index.ts";
import { bytesText, countText } from "../format/numbers.ts";
import { Card } from "../ui/card.tsx";
import { DataTable, type TableColumn } from "../ui/data-table.tsx";

type Copies = NonNullable<Status["copies"]>;

const ID_SHOWN = 8;
const percent = new Intl.NumberFormat(undefined, { style: "percent" });
const bytes = (value: number | null): string => (value === null ? "No answer" : bytesText(value));

/** Which node of a cluster writes and follows which partitions. */
export function HoldersCard({ copies, self }: { readonly copies: Copies; readonly self: string }): JSX.Element {
  const columns: TableColumn<Copies["nodes"][number]>[] = [
    {
      title: "Node",
      cell: ({ node }) => (
        <span>
          <code title={node}>{node.slice(0, ID_SHOWN)}</code>
          {node === self && (
            <>
              {" "}
              <span class="tag">this node</span>
            </>
          )}
        </span>
      ),
    },
    { title: "Writes", cell: ({ node }) => <Held copies={copies} holds={(holders) => holders[0] === node} /> },
    { title: "Follows", cell: ({ node }) => <Held copies={copies} holds={(holders) => holders.indexOf(node) > 0} /> },
    { title: "Share", kind: "number", cell: ({ share }) => percent.format(share) },
    { title: "Index", kind: "number", cell: (node) => bytes(node.index_bytes) },
    { title: "Resident", kind: "number", cell: (node) => bytes(node.resident_bytes) },
  ];
  return (
    <Card title="Who holds what">
      <DataTable rows={copies.nodes} columns={columns} keyOf={({ node }) => node} empty="No node is live." />
      <p class="note">
        Each partition should have {countText(copies.wanted, "holder")}. The partitions of large open seasons are
        listed, and a node's share covers all boards.
      </p>
    </Card>
  );
}

function Held({
  copies,
  holds,
}: {
  readonly copies: Copies;
  readonly holds: (holders: readonly string[]) => boolean;
}): JSX.Element {
  const seasons = copies.seasons
    .map(({ season_id, partitions }) => ({ season_id, held: partitions.filter(({ holders }) => holds(holders)) }))
    .filter(({ held }) => held.length > 0);
  return (
    <div>
      {seasons.length === 0 && "–"}
      {seasons.map(({ season_id, held }) => (
        <p key={season_id}>
          <strong>{season_id}</strong>{" "}
          {held.map(({ partition, short }) => (short ? `${partition} (short)` : partition)).join(", ")}
        </p>
      ))}
    </div>
  );
}
