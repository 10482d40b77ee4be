import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Key, Output } from "../../src/client/index.ts";
import { BOARD_PATTERN } from "../format/season-id.ts";
import { coveredBoard } from "../state/board-context.ts";
import { api, type Role } from "../state/session.ts";
import { useAnswer } from "../state/use-answer.ts";
import { Card } from "../ui/card.tsx";
import { confirmThen } from "../ui/confirmation.tsx";
import { Copyable } from "../ui/copyable.tsx";
import { DataTable, type TableColumn } from "../ui/data-table.tsx";
import { Check, Field, FieldFrame } from "../ui/fields.tsx";
import { Form, type Values } from "../ui/form.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import { FieldError } from "../ui/refusals.ts";
import { Tag } from "../ui/tag.tsx";
import { Time } from "../ui/time.tsx";

const ROLES: Record<Role, string> = {
  read: "every ranking",
  write: "scores, profiles and tokens",
  moderate: "corrections and history",
  monitor: "metrics and status",
  rewards: "reward lists",
  admin: "everything",
};

const COLUMNS: readonly TableColumn<Key>[] = [
  { title: "Name", cell: ({ name }) => <strong>{name}</strong> },
  { title: "Roles", cell: ({ roles }) => roles.map((role) => <Tag key={role} word={role} />) },
  { title: "Boards", cell: ({ boards }) => boards?.join(", ") ?? "All" },
  { title: "Created", cell: (key) => <Time at={key.created_at} /> },
  {
    title: "Actions",
    kind: "actions",
    cell: (key) => (
      <button type="button" onClick={() => revoke(key)}>
        Revoke
      </button>
    ),
  },
];

export function KeysView(): JSX.Element {
  const [made, setMade] = useState<Output<"createKey">>();
  const answer = useAnswer((signal) => api().call("listKeys", {}, { signal }), [made]);

  async function create(values: Values): Promise<void> {
    const roles = values.all("roles") as Role[];
    if (roles.length === 0) throw new FieldError("roles", "Choose at least one role.");
    const body = { name: values.required("name"), roles, boards: values.words("boards") };
    await refuseUnknown(body.boards ?? []);
    setMade(await api().call("createKey", { body }));
  }

  return (
    <Page title="Keys">
      <div class="split">
        <Card title="In use">
          <Loaded answer={answer}>
            {({ keys }) => (
              <DataTable
                rows={keys}
                columns={COLUMNS}
                keyOf={({ id }) => id}
                empty="Only the server's own admin key."
              />
            )}
          </Loaded>
        </Card>
        <Card title="New key">
          <Form key={made?.id} onSubmit={create}>
            <Field label="Name" name="name" required hint="The ledger records it beside all that the key writes." />
            <FieldFrame kind="group" label="Roles" name="roles">
              {Object.entries(ROLES).map(([role, reach]) => (
                <Check key={role} label={`${role}: ${reach}`} name="roles" value={role} />
              ))}
            </FieldFrame>
            <Field label="Boards" name="boards" placeholder="all" hint="Names or prefixes, like arena, level-*" />
            <button type="submit" class="primary">
              Create key
            </button>
          </Form>
          {made && <Secret made={made} />}
        </Card>
      </div>
    </Page>
  );
}

/** A name that no board has is nearly always a slip. A prefix may be meant for boards to come. */
async function refuseUnknown(boards: readonly string[]): Promise<void> {
  const names = boards.filter((name) => !name.endsWith("*"));
  const found = await Promise.all(
    names.map((name) => new RegExp(`^${BOARD_PATTERN}$`).test(name) && coveredBoard(api(), name)),
  );
  const unknown = names.find((_, i) => !found[i]);
  if (unknown)
    throw new FieldError(
      "boards",
      `There is no board ${unknown}. For boards that are yet to be made, end a prefix in *.`,
    );
}

function Secret({ made }: { readonly made: Output<"createKey"> }): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    box.current?.querySelector("button")?.focus({ preventScroll: true });
    box.current?.scrollIntoView({ block: "center" });
  }, [made]);
  return (
    <div ref={box} class="success stack" role="status">
      <p>
        Copy the key for <bdi>{made.name}</bdi> now. It is not shown again.
      </p>
      <Copyable what="key" text={made.key} />
    </div>
  );
}

function revoke({ id, name }: Key): void {
  confirmThen({
    title: `Revoke ${name}?`,
    consequence: "The key stops working at once, with its tokens and live streams. This cannot be undone.",
    typed: name,
    verb: "Revoke",
    destructive: true,
    async run() {
      await api().call("revokeKey", { params: { id } });
      return `${name} is revoked.`;
    },
  });
}
