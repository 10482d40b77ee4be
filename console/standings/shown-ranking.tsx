/** Any of a board's live rankings, for a screen that has no controls: the wall, and an embed. */
import type { ComponentChildren, FunctionComponent, JSX } from "preact";
import type { Client } from "../../src/client/index.ts";
import { countText } from "../format/numbers.ts";
import { topTeams } from "../groups/team-list.ts";
import { emptyCohortText, useCohort } from "../groups/use-cohort.ts";
import { useRounds } from "../groups/use-rounds.ts";
import { Zones } from "../groups/zones.tsx";
import type { ConsoleRoute } from "../state/route.ts";
import { displaysOf, ScoreDisplay, usePresentation } from "../state/score-display.ts";
import type { LoadState } from "../state/use-answer.ts";
import { Loaded } from "../ui/loaded.tsx";
import { Ranking, type RankingList } from "./rows/ranking.tsx";
import { useLive, useLiveTop } from "./use-live-top.ts";

export interface Shown {
  readonly answer: LoadState<RankingList>;
  /** What is ranked, like "120 teams". */
  readonly caption?: string;
  /** The list, in whichever state it is. */
  readonly body: JSX.Element;
}

interface ShownRankingProps extends Omit<ConsoleRoute, "view"> {
  readonly client: Client;
  readonly limit: number;
  readonly children: (shown: Shown) => ComponentChildren;
}

const GROUPS = new Map<string | undefined, FunctionComponent<ShownRankingProps>>([
  ["teams", Teams],
  ["league", Cohort],
  ["series", Players],
]);

/** The `show` that stands for a view of the console. The standings have none. */
export function showOf(view: string | undefined): string | undefined {
  return GROUPS.has(view) ? view : undefined;
}

export function ShownRanking(props: ShownRankingProps): JSX.Element {
  const Source = GROUPS.get(props.show) ?? Players;
  return <Source {...props} />;
}

function Players(props: ShownRankingProps): JSX.Element {
  const answer = useLiveTop(props.client, props.target, { segment: props.segment, limit: props.limit });
  return <Framed {...props} answer={answer} caption={answer.data && countText(answer.data.total_players, "player")} />;
}

function Teams(props: ShownRankingProps): JSX.Element {
  const { client, target, limit } = props;
  const answer = useLive(topTeams(client, target, limit), [client, target, limit]);
  const caption = answer.data && countText(answer.data.total_teams, "team");
  return <Framed {...props} answer={answer} caption={caption} empty="No team is ranked yet." />;
}

function Cohort(props: ShownRankingProps): JSX.Element {
  const answer = useCohort(props.client, props);
  const { data } = answer;
  return (
    <Framed {...props} answer={answer} caption={data?.cohort ?? data?.division} empty={data && emptyCohortText(data)} />
  );
}

type FramedProps = ShownRankingProps & Omit<Shown, "body"> & { readonly empty?: string };

/** Holds a list back until the settings of its season say how its scores are written. */
function Framed({ client, target, show, answer: live, caption, empty, children }: FramedProps): JSX.Element {
  const presentation = usePresentation(client, live.data?.season_id ?? target);
  const answer = presentation.data || presentation.error ? live : { error: live.error };
  const body = (
    <Loaded answer={answer} refused="This board is private, or does not exist.">
      {(list) => <List client={client} show={show} list={list} empty={empty} />}
    </Loaded>
  );
  return (
    <ScoreDisplay.Provider value={displaysOf(presentation.data)}>
      {children({ answer, caption, body })}
    </ScoreDisplay.Provider>
  );
}

function List({
  client,
  show,
  list,
  empty,
}: Pick<FramedProps, "client" | "show" | "empty"> & { readonly list: RankingList }): JSX.Element {
  const rounds = useRounds(client, show === "series" ? list : undefined);
  return (
    <>
      {list.entries[0]?.zone && <Zones />}
      <Ranking list={list} rounds={rounds} empty={empty} />
    </>
  );
}
