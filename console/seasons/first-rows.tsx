import type { JSX } from "preact";
import type { LoadState } from "../state/use-answer.ts";
import { DataTable, type TableColumn } from "../ui/data-table.tsx";
import { Loaded } from "../ui/loaded.tsx";

const MOST_SHOWN = 100;

/** Reads one more row than is shown and then hangs up, since there may be millions. */
export async function firstRows<T>(lines: AsyncIterable<T>): Promise<T[]> {
  const rows: T[] = [];
  for await (const row of lines) if (rows.push(row) > MOST_SHOWN) break;
  return rows;
}

/** A column that is shown only if some row has its field, as with amounts where there are prizes. */
export type OptionalColumn<T> = TableColumn<T> & { readonly needs?: keyof T };

export function columnsFor<T>(rows: readonly T[], columns: readonly OptionalColumn<T>[]): TableColumn<T>[] {
  return columns.filter(({ needs }) => !needs || rows.some((row) => row[needs] !== undefined));
}

interface FirstRowsProps<T> {
  readonly answer: LoadState<T[]>;
  readonly columns: readonly OptionalColumn<T>[];
  readonly empty: string;
  /** The command that lists every row. */
  readonly command: string;
}

export function FirstRows<T>({ answer, columns, empty, command }: FirstRowsProps<T>): JSX.Element {
  return (
    <Loaded answer={answer}>
      {(rows) => (
        <>
          <DataTable
            rows={rows.slice(0, MOST_SHOWN)}
            columns={columnsFor(rows, columns)}
            keyOf={(_, i) => i}
            empty={empty}
          />
          {rows.length > MOST_SHOWN && (
            <p class="note">
              These are the first {MOST_SHOWN}. <code>{command}</code> lists them all.
            </p>
          )}
        </>
      )}
    </Loaded>
  );
}
