import type { Gateway } from "../../engine/gateway.ts";
import { rankedSlice } from "../../index/query/queries.ts";
import type { Entry } from "../../index/query/view.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import type { Authenticator } from "../auth/authenticator.ts";
import type { Handlers } from "../handler.ts";
import { windowOf } from "../reads/player-reads.ts";
import { Presenter } from "../reads/presenter.ts";
import { Privacy } from "../reads/privacy.ts";
import { ReadAnswer } from "../reads/read-answer.ts";
import { type ReadCall, targetOf } from "../reads/reads.ts";
import { segmentText } from "../reads/top.ts";
import type { Reply } from "../transport/exchange.ts";
import { EventStream, eventFrame, type Frame } from "./event-stream.ts";
import type { LiveHub } from "./live-hub.ts";

export function liveHandlers(gateway: Gateway, authenticator: Authenticator, hub: LiveHub): Handlers {
  async function watch(call: ReadCall, what: string, select: (shown: Presenter) => Entry[]): Promise<Reply> {
    const { input, grant, request } = call;
    const target = targetOf(grant, input.params.season, input.query);
    const topic = JSON.stringify([target.target, segmentText(target.segment), target.publicOnly, what]);
    const read = (): Frame | Promise<Frame> =>
      gateway.read(target, (reading) => {
        const shown = new Presenter(gateway, grant, reading);
        const answer = new ReadAnswer(reading, () => shown.list(select(shown)));
        return eventFrame(answer.digest, answer.bytes.toString());
      });
    const allowed = await authenticator.validity(request);
    const first = await read();
    const stream = new EventStream(request, first);
    const subject = (): string => topic + new Privacy(gateway, grant).view;
    hub.add({ board: boardOf(target.target), stream, allowed, subject, read });
    return stream.reply;
  }

  return {
    watchTop(call) {
      const { limit } = call.input.query;
      return watch(call, `top ${limit}`, (shown) => rankedSlice(shown.view, 0, limit));
    },
    watchNeighbors(call) {
      const { params, query } = call.input;
      const select = (shown: Presenter): Entry[] => windowOf(shown, params.player, query.radius) ?? [];
      return watch(call, `${query.radius} around ${params.player}`, select);
    },
  };
}
