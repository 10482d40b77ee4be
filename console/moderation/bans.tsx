/** The dialogs that ban and unban, which say how far the step reaches and what it did. */
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { AdjustmentRecord, Output, Receipt } from "../../src/client/index.ts";
import { boardOf } from "../format/season-id.ts";
import { api, session } from "../state/session.ts";
import { useAnswer } from "../state/use-answer.ts";
import { Choice } from "../ui/fields.tsx";
import { Failure, Loaded } from "../ui/loaded.tsx";
import { correct } from "./corrections.tsx";

type BanScope = NonNullable<AdjustmentRecord["scope"]>;
type PlayerSeasons = Output<"listPlayerSeasons">;
type Standing = PlayerSeasons["seasons"][number];

const SEASONS_NAMED = 50;

function seasonsOf(player: string, signal?: AbortSignal): Promise<PlayerSeasons> {
  return api().call("listPlayerSeasons", { params: { player }, query: { limit: SEASONS_NAMED } }, { signal });
}

/** A season also knows an id that has only been banned, which has no score. */
function hasPlayed({ seasons, next_cursor }: PlayerSeasons): boolean {
  return next_cursor !== null || seasons.some(({ score }) => score !== null);
}

export function ban(season: string, player: string): void {
  const consequence =
    "They leave every ranking and count. Their results are still recorded, in case the ban is lifted.";
  ask("ban", season, player, consequence, (before) => {
    if (!hasPlayed(before))
      return `“${player}” has no score, so no ranking has changed. The ban holds if this id plays.`;
    return `${player} ${isBanned(before, season) ? "was already" : "is"} banned from ${season}.`;
  });
}

export function unban(season: string, player: string): void {
  ask("unban", season, player, "Their results count again in the seasons that this reaches.", (before, { banned }) => {
    if (banned) return `${player} is still banned from ${season}.`;
    return isBanned(before, season) === false
      ? `${player} was not banned from ${season}.`
      : `${player} is not banned from ${season} any more.`;
  });
}

/** Undefined if the season may be among those that were not listed. */
function isBanned({ seasons, next_cursor, wide_bans }: PlayerSeasons, season: string): boolean | undefined {
  const isUnsure = next_cursor !== null || wide_bans.length > 0;
  return seasons.find(({ season_id }) => season_id === season)?.banned ?? (isUnsure ? undefined : false);
}

function ask(
  kind: "ban" | "unban",
  season: string,
  player_id: string,
  consequence: string,
  outcome: (before: PlayerSeasons, receipt: Receipt) => string,
): void {
  const verb = kind === "ban" ? "Ban" : "Unban";
  const fields = <Reach season={season} player={player_id} label={kind === "ban" ? "From" : "On"} />;
  const question = { title: `${verb} “${player_id}”?`, consequence, fields, verb, destructive: kind === "ban" };
  correct(season, question, async (values, record) => {
    const before = await seasonsOf(player_id);
    return outcome(before, await record({ kind, player_id, scope: values.text("scope") as BanScope }));
  });
}

function Reach({
  season,
  player,
  label,
}: {
  readonly season: string;
  readonly player: string;
  readonly label: string;
}): JSX.Element {
  const [scope, setScope] = useState<BanScope>("board");
  const answer = useAnswer((signal) => seasonsOf(player, signal), [player]);
  const everywhere = session.value.holder?.boards ? undefined : { all: "Every board" };
  const scopes = { board: "This board", season: "This season only", ...everywhere };
  const future = {
    season: [],
    board: [`future seasons of ${boardOf(season)}`],
    all: ["future seasons of every board"],
  };

  function whyNotReached({ season_id, status }: Standing): string | undefined {
    if (scope !== "all" && boardOf(season_id) !== boardOf(season)) return "another board";
    if (scope === "season") return "another season";
    return status === "FINAL" ? "approved" : undefined;
  }

  function lists(found: PlayerSeasons): JSX.Element {
    const others = found.seasons.filter(({ season_id }) => season_id !== season);
    const reached = others.filter((other) => !whyNotReached(other)).map(({ season_id }) => season_id);
    const left = others.filter(whyNotReached).map((other) => `${other.season_id} (${whyNotReached(other)})`);
    return (
      <div class="stack" aria-live="polite">
        {!hasPlayed(found) && (
          <Failure>Nobody with the id “{player}” has a score. Check its spelling and spaces.</Failure>
        )}
        <p>It reaches {[season, ...reached, ...future[scope]].join(", ")}.</p>
        {left.length > 0 && <p>It does not reach {left.join(", ")}.</p>}
        {found.next_cursor && <p class="note">The player has older seasons too, for which the same rule holds.</p>}
      </div>
    );
  }

  return (
    <>
      <Choice label={label} name="scope" options={scopes} initial={scope} onChoose={(to) => setScope(to as BanScope)} />
      <Loaded answer={answer}>{lists}</Loaded>
    </>
  );
}
