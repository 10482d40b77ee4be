import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Board, LIMITS } from "../../src/client/index.ts";
import { FirstScore } from "../standings/first-score.tsx";
import { hrefOf } from "../state/route.ts";
import { api, holds } from "../state/session.ts";
import { usePages } from "../state/use-pages.ts";
import { Card } from "../ui/card.tsx";
import { DataTable, type TableColumn } from "../ui/data-table.tsx";
import { Form } from "../ui/form.tsx";
import { Page } from "../ui/page.tsx";
import { Paged } from "../ui/pager.tsx";
import { Tag } from "../ui/tag.tsx";

const COLUMNS: readonly TableColumn<Board>[] = [
  { title: "Board", cell: linkTo },
  { title: "Season", cell: (board) => board.current_season ?? "–" },
  { title: "Rules", cell: rulesOf },
  { title: "Segments", cell: (board) => board.segments.join(", ") || "–" },
  { title: "Access", cell: (board) => <Tag word={board.public ? "public" : "private"} /> },
];

export function BoardsView(): JSX.Element {
  const [search, setSearch] = useState<string>();
  const pages = usePages(
    (query, signal) => api().call("listBoards", { query: { ...query, search } }, { signal }),
    [search],
  );
  const create = holds("admin") && (
    <div class="row">
      <a class="button" href={hrefOf({ view: "import" })}>
        From a spreadsheet
      </a>
      <a class="button primary" href={hrefOf({ view: "new-board" })}>
        New board
      </a>
    </div>
  );
  const finder = (
    <Form inline onSubmit={(values) => setSearch(values.text("search"))}>
      <input
        name="search"
        type="search"
        maxLength={LIMITS.nameBytes}
        aria-label="Find a board"
        placeholder="Find a board"
      />
    </Form>
  );
  return (
    <Page title="Boards" tools={create}>
      <Card title={search ? `Named like ${search}` : "All boards"} tools={finder}>
        <Paged pages={pages}>
          {({ boards }) => (
            <>
              <DataTable rows={boards} columns={COLUMNS} keyOf={({ board }) => board} empty="No boards to show." />
              {boards.length === 0 && !search && holds("admin") && <FirstScore />}
            </>
          )}
        </Paged>
      </Card>
    </Page>
  );
}

function linkTo(board: Board): JSX.Element {
  const view = !board.public && !holds("read") && holds("moderate") ? "moderation" : "standings";
  return (
    <a href={hrefOf({ view, target: board.board })}>
      <strong>{board.board}</strong>
    </a>
  );
}

function rulesOf({ operator, order, columns, ties }: Board): string {
  const direction = order === "desc" ? "highest first" : "lowest first";
  return `${operator} · ${columns ? `by ${columns.map(({ name }) => name).join(", ")}` : direction} · ${ties} ties`;
}
