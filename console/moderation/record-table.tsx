import type { ComponentChildren, JSX } from "preact";
import type { AdjustmentRecord, EventRecord } from "../../src/client/index.ts";
import { useScoreText } from "../state/score-display.ts";
import { DataTable, type TableColumn } from "../ui/data-table.tsx";
import { Tag } from "../ui/tag.tsx";
import { Time } from "../ui/time.tsx";
import { type Corrected, judge, revert } from "./corrections.tsx";
import { PlayerLink } from "./player-link.tsx";

type LedgerRecord = EventRecord | AdjustmentRecord;

interface RecordTableProps {
  readonly season: string;
  readonly records: readonly LedgerRecord[];
  /** All the records are one player's, so no column names them. */
  readonly onePlayer?: boolean;
  readonly empty: string;
}

/** Events and adjustments, each with what can still be done to it. */
export function RecordTable({ season, records, onePlayer, empty }: RecordTableProps): JSX.Element {
  const scoreText = useScoreText();
  const player: TableColumn<LedgerRecord> = {
    title: "Player",
    cell: (row) => <PlayerLink season={season} id={row.player_id} />,
  };
  const columns: TableColumn<LedgerRecord>[] = [
    { title: "Recorded", cell: (row) => <Time at={row.committed_at} /> },
    ...(onePlayer ? [] : [player]),
    { title: "What", cell: (row) => wordsFor(row).map((word) => <Tag key={word} word={word} />) },
    { title: "Detail", cell: detailOf },
    { title: "Score", kind: "number", cell: (row) => scoreText(row.score ?? null) },
    { title: "Standing", kind: "number", cell: (row) => scoreText(row.standing) },
    { title: "Actions", kind: "actions", cell: (row) => actionsOn({ season, scoreText }, row) },
  ];
  return <DataTable rows={records} columns={columns} keyOf={keyOf} empty={empty} />;
}

function keyOf(record: LedgerRecord): string {
  return JSON.stringify([
    record.kind,
    record.player_id,
    record.kind === "event" ? record.event_id : record.adjustment_id,
  ]);
}

function wordsFor(record: LedgerRecord): string[] {
  const words =
    record.kind === "event"
      ? [record.status, record.admitted_by && "admitted", record.voided_by && "voided"]
      : [record.kind, record.status === "shadow" && "shadow", record.reverted_by && "reverted"];
  return [...words, record.superseded_by && "superseded"].filter((word) => typeof word === "string");
}

/** A moderator's reason, or in plain words what the service itself did. */
function reasonOf(record: AdjustmentRecord): ComponentChildren {
  if (record.kind !== "expire" || !record.up_to) return record.reason;
  return (
    <>
      Results up to <Time at={record.up_to} /> left the board's window, and no longer count
    </>
  );
}

function detailOf(record: LedgerRecord): JSX.Element {
  const [main, attached, facts] =
    record.kind === "event"
      ? [record.event_id, record.metadata, { match: record.match_id, ruleset: record.ruleset }]
      : [reasonOf(record), record.evidence, { event: record.event_id, scope: record.scope, rule: record.rule_version }];
  const known = Object.entries({ by: record.author, ...facts }).filter(([, value]) => value !== undefined);
  return (
    <div class="detail">
      <bdi>{main}</bdi>
      <small>{known.map((fact) => fact.join(" ")).join(" · ")}</small>
      {attached !== undefined && (
        <details>
          <summary>{record.kind === "event" ? "Metadata" : "Evidence"}</summary>
          <pre>{JSON.stringify(attached, null, 2)}</pre>
        </details>
      )}
    </div>
  );
}

function actionsOn(where: Corrected, record: LedgerRecord): JSX.Element | null {
  const { player_id } = record;
  if (player_id === null) return null;
  if (record.kind !== "event") {
    return record.reverted_by || record.kind === "expire" ? null : (
      <button type="button" onClick={() => revert(where, record)}>
        Revert
      </button>
    );
  }
  return record.voided_by ? null : (
    <>
      {["late", "held"].includes(record.status) && !record.admitted_by && (
        <button type="button" onClick={() => judge(where, "admit", player_id, record)}>
          Admit
        </button>
      )}
      <button type="button" onClick={() => judge(where, "void", player_id, record)}>
        Void
      </button>
    </>
  );
}
