import type { Gateway, ReadTarget } from "../../engine/gateway.ts";
import { neighbors, rankedSlice } from "../../index/query/queries.ts";
import type { Entry } from "../../index/query/view.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import type { Authenticator } from "../auth/authenticator.ts";
import type { Call, Handlers } from "../handler.ts";
import { segmentText } from "../reads/cursor.ts";
import { readLeague } from "../reads/league-reads.ts";
import type { Listing, Ranking } from "../reads/listing.ts";
import { rankingAround } from "../reads/own-segment.ts";
import { windowOf } from "../reads/player-reads.ts";
import { PLAYERS, type Presenter } from "../reads/presenter.ts";
import { Privacy } from "../reads/privacy.ts";
import { ReadAnswer } from "../reads/read-answer.ts";
import { type ReadCall, targetOf } from "../reads/reads.ts";
import { TEAMS } from "../reads/team-reads.ts";
import type { Reply } from "../transport/exchange.ts";
import { EventStream, eventFrame, type Frame } from "./event-stream.ts";
import type { LiveHub } from "./live-hub.ts";

export function liveHandlers(gateway: Gateway, authenticator: Authenticator, hub: LiveHub): Handlers {
  /** Streams what `readFrom` gives. Watchers of one target who ask for the same `what` share its reads. */
  async function open(
    { input, grant, request }: ReadCall,
    what: string,
    readFrom: (target: ReadTarget) => Frame | Promise<Frame>,
  ): Promise<Reply> {
    const target = targetOf(grant, input.params.season, input.query);
    const topic = JSON.stringify([target.target, segmentText(input.query.segment), target.publicOnly, what]);
    const read = (): Frame | Promise<Frame> => readFrom(target);
    const allowed = await authenticator.validity(request);
    const first = await read();
    const stream = new EventStream(request, first);
    const subject = (): string => topic + new Privacy(gateway, grant).view;
    hub.add({ board: boardOf(target.target), stream, allowed, subject, read });
    return stream.reply;
  }

  function watch<Shown extends Listing>(
    call: ReadCall,
    ranking: Ranking<Shown>,
    what: string,
    select: (shown: Shown) => Entry[],
    orLastTop?: ReadTarget["orLastTop"],
  ): Promise<Reply> {
    return open(call, `${ranking.name} ${what}`, (target) =>
      gateway.read(orLastTop ? { ...target, orLastTop } : target, (reading) => {
        const shown = ranking.show(gateway, call.grant, reading);
        return frameOf(new ReadAnswer(shown.reading, () => shown.list(select(shown))));
      }),
    );
  }

  function watchTop(call: Call<"watchTop" | "watchTeamsTop">, ranking: Ranking): Promise<Reply> {
    const { limit } = call.input.query;
    return watch(call, ranking, `top ${limit}`, (shown) => rankedSlice(shown.view, 0, limit), ranking.name);
  }

  return {
    watchTop: (call) => watchTop(call, PLAYERS),
    watchTeamsTop: (call) => watchTop(call, TEAMS),
    watchLeague({ input: { params }, ...call }) {
      const read = (target: ReadTarget): Frame | Promise<Frame> =>
        readLeague(gateway, call.grant, target, params.player, frameOf);
      return open({ ...call, input: { params, query: {} } }, `league of ${params.player}`, read);
    },
    watchTeamNeighbors(call) {
      const { params, query } = call.input;
      const select = (shown: Listing): Entry[] => neighbors(shown.view, params.team, query.radius) ?? [];
      return watch(call, TEAMS, `${query.radius} around ${params.team}`, select);
    },
    watchNeighbors(call) {
      const { params, query } = call.input;
      const select = (shown: Presenter): Entry[] => windowOf(shown, params.player, query.radius) ?? [];
      return watch(
        call,
        rankingAround(params.player, query.segment),
        `${query.radius} around ${params.player}`,
        select,
      );
    },
  };
}

function frameOf({ digest, bytes }: ReadAnswer): Frame {
  return eventFrame(digest, bytes.toString());
}
