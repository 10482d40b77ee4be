import type { Gateway, Reading, ReadTarget } from "../../engine/gateway.ts";
import { Refusal } from "../../rules/refusal.ts";
import { requireSeasonId } from "../../rules/seasons/season-id.ts";
import type { Grant, Principal } from "../auth/principal.ts";
import { jsonReply, sharedReply } from "../replies.ts";
import type { Answer, HttpRequest, Reply } from "../transport/exchange.ts";
import type { Listing, Ranking } from "./listing.ts";
import { ReadAnswer } from "./read-answer.ts";

/** Without a value, it is the segment of the player whom the route names. */
export interface AskedSegment {
  readonly name: string;
  readonly value?: string;
}

interface ViewQuery {
  readonly segment?: AskedSegment;
  readonly version?: number;
  readonly min_version?: number;
}

export interface ReadCall {
  readonly input: { readonly params: { readonly season: string }; readonly query: ViewQuery & object };
  readonly principal: Principal;
  readonly grant: Grant;
  readonly request: HttpRequest;
}

export function targetOf(
  grant: Grant,
  season: string,
  { segment, version, min_version }: ViewQuery,
  orLastTop?: ReadTarget["orLastTop"],
): ReadTarget {
  if (version !== undefined) requireSeasonId(season, "version");
  if (min_version !== undefined) requireSeasonId(season, "min_version");
  const named = segment?.value === undefined ? undefined : (segment as ReadTarget["segment"]);
  return {
    target: season,
    segment: named,
    version,
    minVersion: min_version,
    publicOnly: grant.kind === "public",
    orLastTop,
  };
}

/** Answers a read with the fields that `write` makes of one version. */
export function answerRead<Shown extends Listing>(
  gateway: Gateway,
  call: ReadCall,
  ranking: Ranking<Shown>,
  write: (shown: Shown) => void,
  target: ReadTarget = targetOf(call.grant, call.input.params.season, call.input.query),
): Answer {
  return gateway.read(target, (reading) => {
    const shown = ranking.show(gateway, call.grant, reading);
    return readReply(call, reading, new ReadAnswer(shown.reading, () => write(shown)));
  });
}

export function readReply({ principal, request }: ReadCall, { tag }: Reading, answer: ReadAnswer): Reply {
  if (principal.kind !== "anonymous" || request.method === "POST") return jsonReply(answer.bytes);
  return sharedReply(answer.bytes, `${tag.toString(36)}.${answer.digest}`, request.header("if-none-match"));
}

export function notRanked({ seasonId, version }: Reading, detail: string): never {
  throw new Refusal("not_ranked", `${detail} in ${seasonId}`, { season_id: seasonId, leaderboard_version: version });
}
