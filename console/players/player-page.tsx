import type { JSX } from "preact";
import type { Output } from "../../src/client/index.ts";
import { unless } from "../../src/files/importing/season-calls.ts";
import { numberText } from "../format/numbers.ts";
import { HistoryCard } from "../moderation/history-card.tsx";
import { type ConsoleRoute, hrefOf } from "../state/route.ts";
import { ScoreDisplay, useDisplays } from "../state/score-display.ts";
import { api, holds, isOwner, session } from "../state/session.ts";
import { useAnswer } from "../state/use-answer.ts";
import { usePages } from "../state/use-pages.ts";
import { Card } from "../ui/card.tsx";
import { DataTable, type TableColumn } from "../ui/data-table.tsx";
import { Page } from "../ui/page.tsx";
import { Paged } from "../ui/pager.tsx";
import { Tag } from "../ui/tag.tsx";
import { DataCard } from "./data-card.tsx";
import { MergeCard } from "./merge-card.tsx";
import { PlayerRewards } from "./player-rewards.tsx";
import { SeasonScore } from "./season-score.tsx";

type PlayerSeasons = Output<"listPlayerSeasons">;

/** One player on every board. The route's `show` is the season whose history is open. */
export function PlayerPage({ route, player }: { readonly route: ConsoleRoute; readonly player: string }): JSX.Element {
  const params = { player };
  const profile = useAnswer(
    async (signal) =>
      session.value.holder?.boards
        ? undefined
        : unless(["not_found"], api().call("getProfile", { params }, { signal })),
    [player],
  ).data;
  const pages = usePages((query, signal) => api().call("listPlayerSeasons", { params, query }, { signal }), [player]);
  const season = route.show ?? pages.data?.seasons[0]?.season_id;
  // A frozen season still knows the player by the id that they had before a merge.
  const knownAs = pages.data?.seasons.find(({ season_id }) => season_id === season)?.player_id ?? player;
  const columns: TableColumn<PlayerSeasons["seasons"][number]>[] = [
    {
      title: "Season",
      cell: ({ season_id }) => (
        <a href={hrefOf({ ...route, show: season_id })} aria-current={season_id === season || undefined}>
          <strong>{season_id}</strong>
        </a>
      ),
    },
    { title: "Status", cell: (row) => <Tag word={row.status} /> },
    {
      title: "Rank",
      cell: ({ banned, rank, total_players }) =>
        banned ? (
          <Tag word="banned" />
        ) : rank === null ? (
          "Unranked"
        ) : (
          `${numberText(rank)} of ${numberText(total_players)}`
        ),
    },
    { title: "Score", kind: "number", cell: (row) => <SeasonScore season={row.season_id} score={row.score} /> },
    { title: "Segments", cell: ({ segments = {} }) => <bdi>{Object.values(segments).join(", ") || "–"}</bdi> },
  ];
  const facts = (
    <p class="note player-id">
      Id <bdi>{player}</bdi> {profile?.private && <Tag word="private" />}
    </p>
  );
  return (
    <Page title={profile?.display_name ?? player} tools={facts}>
      <div class="stack">
        <Card title="Ranks">
          <Paged pages={pages}>
            {({ seasons }) => (
              <DataTable
                rows={seasons}
                columns={columns}
                keyOf={(row) => `${row.season_id} ${row.player_id}`}
                empty={`No season knows the id “${player}”.`}
              />
            )}
          </Paged>
        </Card>
        {!!pages.data?.wide_bans.length && <BansCard bans={pages.data.wide_bans} />}
        {season && <SeasonHistory key={season} season={season} player={knownAs} />}
        {holds("rewards") && <PlayerRewards player={player} />}
        {isOwner() && <MergeCard player={player} />}
        {isOwner() && <DataCard player={player} />}
      </div>
    </Page>
  );
}

function BansCard({ bans }: { readonly bans: PlayerSeasons["wide_bans"] }): JSX.Element {
  return (
    <Card title="Bans beyond one season" tools={<span class="note">Newest first</span>}>
      <DataTable
        rows={bans.toReversed()}
        keyOf={(_, i) => i}
        empty=""
        columns={[
          { title: "What", cell: (row) => <Tag word={row.adjustment_kind} /> },
          { title: "Board", cell: (row) => row.board ?? "Every board" },
          { title: "Reason", cell: (row) => <bdi>{row.reason}</bdi> },
          { title: "By", cell: (row) => <bdi>{row.author}</bdi> },
        ]}
      />
    </Card>
  );
}

function SeasonHistory({ season, player }: { readonly season: string; readonly player: string }): JSX.Element {
  return (
    <ScoreDisplay.Provider value={useDisplays(api(), season)}>
      <HistoryCard season={season} player={player} title={`History in ${season}`} />
    </ScoreDisplay.Provider>
  );
}
