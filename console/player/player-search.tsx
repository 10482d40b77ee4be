import type { JSX } from "preact";
import { LIMITS } from "../../src/client/index.ts";
import { type ConsoleRoute, go } from "../state/route.ts";
import { api } from "../state/session.ts";
import { Form } from "../ui/form.tsx";

export function PlayerSearch({ route }: { readonly route: ConsoleRoute }): JSX.Element {
  return (
    <Form inline onSubmit={async (values) => go({ ...route, player: await find(route, values.required("player")) })}>
      <input name="player" type="search" required aria-label="Find a player" placeholder="Find a player" />
    </Form>
  );
}

/**
 * Turns a search into a player id. An id is found anywhere on the board, but names have no index, so only the top page
 * is searched for one. Text that matches neither is taken for an id, since a banned player has no rank.
 */
async function find({ target, segment }: ConsoleRoute, text: string): Promise<string> {
  if (await api().rank(target, text)) return text;
  const { entries } = await api().top(target, { segment, limit: LIMITS.pageSize });
  const wanted = text.trim().toLowerCase();
  const names = entries.map(({ profile }) => profile?.display_name?.toLowerCase() ?? "");
  const match = entries[names.indexOf(wanted)] ?? entries[names.findIndex((name) => name.includes(wanted))];
  return match?.player_id ?? text;
}
