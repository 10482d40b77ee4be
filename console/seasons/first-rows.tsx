import type { JSX } from "preact";
import type { LoadState } from "../state/use-answer.ts";
import { DataTable, type TableColumn } from "../ui/data-table.tsx";
import { Loaded } from "../ui/loaded.tsx";

const MOST_SHOWN = 100;

export interface FirstOfMany<T> {
  readonly rows: readonly T[];
  readonly hasMore: boolean;
}

/** Reads one more row than is shown and then hangs up, since there may be millions. */
export async function firstRows<T>(lines: AsyncIterable<T>, most = MOST_SHOWN): Promise<FirstOfMany<T>> {
  const rows: T[] = [];
  for await (const row of lines) {
    if (rows.length === most) return { rows, hasMore: true };
    rows.push(row);
  }
  return { rows, hasMore: false };
}

/** A column that is shown only if some row has its field, as with amounts where there are prizes. */
export type OptionalColumn<T> = TableColumn<T> & { readonly needs?: keyof T };

export function columnsFor<T>(rows: readonly T[], columns: readonly OptionalColumn<T>[]): TableColumn<T>[] {
  return columns.filter(({ needs }) => !needs || rows.some((row) => row[needs] !== undefined));
}

interface FirstRowsProps<T> {
  readonly answer: LoadState<FirstOfMany<T>>;
  readonly columns: readonly OptionalColumn<T>[];
  readonly empty: string;
}

export function FirstRows<T>({ answer, columns, empty }: FirstRowsProps<T>): JSX.Element {
  return (
    <Loaded answer={answer}>
      {({ rows, hasMore }) => (
        <>
          <DataTable rows={rows} columns={columnsFor(rows, columns)} keyOf={(_, i) => i} empty={empty} />
          {hasMore && <p class="note">These are the first {rows.length}. The downloads have them all.</p>}
        </>
      )}
    </Loaded>
  );
}
