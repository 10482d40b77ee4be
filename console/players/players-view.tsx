import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { LIMITS } from "../../src/client/index.ts";
import { type ConsoleRoute, hrefOf } from "../state/route.ts";
import { api, session } from "../state/session.ts";
import { useAnswer } from "../state/use-answer.ts";
import { usePages } from "../state/use-pages.ts";
import { Card } from "../ui/card.tsx";
import { DataTable } from "../ui/data-table.tsx";
import { Form } from "../ui/form.tsx";
import { Empty, Loaded } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import { Paged } from "../ui/pager.tsx";
import { PlayerPage } from "./player-page.tsx";

export function PlayersView({ route }: { readonly route: ConsoleRoute }): JSX.Element {
  return route.player === undefined ? (
    <PlayerFinder />
  ) : (
    <PlayerPage key={route.player} route={route} player={route.player} />
  );
}

function PlayerFinder(): JSX.Element {
  const [search, setSearch] = useState<string>();
  // Names are shared by all boards, so a key for some boards may not search them.
  const hasNames = !session.value.holder?.boards;
  const label = hasNames ? "Id, or the start of a name" : "Player id";
  return (
    <Page title="Players">
      <Card title="Find a player on any board">
        <Form inline onSubmit={(values) => setSearch(values.required("search"))}>
          <input
            name="search"
            type="search"
            required
            class="player-finder"
            maxLength={LIMITS.idBytes}
            aria-label={label}
            placeholder={label}
          />
          <button type="submit">Find</button>
        </Form>
        {search !== undefined && hasNames && <NameMatches name={search.trim()} />}
        {search === undefined ? (
          <Empty>A player's page has their ranks, bans, history and rewards.</Empty>
        ) : (
          <IdMatch id={search} />
        )}
      </Card>
    </Page>
  );
}

function link(player: string): JSX.Element {
  return (
    <a href={hrefOf({ view: "players", player })}>
      <bdi>{player}</bdi>
    </a>
  );
}

function IdMatch({ id }: { readonly id: string }): JSX.Element {
  const answer = useAnswer(
    (signal) => api().call("listPlayerSeasons", { params: { player: id }, query: { limit: 1 } }, { signal }),
    [id],
  );
  return (
    <Loaded answer={answer}>
      {({ seasons, next_cursor }) => (
        <p role="status">
          {seasons.length > 0 || next_cursor ? "A player has" : "No season knows"} the id “{link(id)}”.
        </p>
      )}
    </Loaded>
  );
}

function NameMatches({ name }: { readonly name: string }): JSX.Element {
  const pages = usePages((page, signal) => api().call("findPlayers", { query: { ...page, name } }, { signal }), [name]);
  return (
    <Paged pages={pages}>
      {({ players }) => (
        <DataTable
          rows={players}
          keyOf={(player) => player.player_id}
          empty={`No name starts with “${name}”.`}
          columns={[
            { title: "Name", cell: (player) => <bdi>{player.display_name}</bdi> },
            { title: "Id", cell: (player) => link(player.player_id) },
          ]}
        />
      )}
    </Paged>
  );
}
