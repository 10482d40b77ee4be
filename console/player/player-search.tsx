import type { JSX } from "preact";
import { LIMITS } from "../../src/client/index.ts";
import { go, type Route } from "../state/route.ts";
import { api } from "../state/session.ts";
import { Form } from "../ui/form.tsx";

export function PlayerSearch({ route }: { readonly route: Route }): JSX.Element {
  return (
    <Form inline onSubmit={async (values) => go({ ...route, player: await find(route, values.required("player")) })}>
      <input name="player" type="search" required aria-label="Find a player" placeholder="Find a player" />
    </Form>
  );
}

/**
 * An id is found anywhere on the board. Names have no index, so only the top page is searched for one. What matches
 * neither is still taken for an id, since a banned player has a history and no rank.
 */
async function find({ target, segment }: Route, text: string): Promise<string> {
  if (await api().rank(target, text)) return text;
  const { entries } = await api().top(target, { segment, limit: LIMITS.pageSize });
  const wanted = text.trim().toLowerCase();
  const names = entries.map(({ profile }) => profile?.display_name?.toLowerCase() ?? "");
  const match = entries[names.indexOf(wanted)] ?? entries[names.findIndex((name) => name.includes(wanted))];
  return match?.player_id ?? text;
}
