/** Where do I stand: reads that start from a score, a rank or a percent. */
import type { Gateway } from "../../engine/gateway.ts";
import { json } from "../../index/json/json-writer.ts";
import { type BandEdge, countAboveNewcomer, rankOfScore, rankOnLine, scoreOnLine } from "../../index/query/bands.ts";
import { histogram } from "../../index/query/histogram.ts";
import type { View } from "../../index/query/view.ts";
import { isRejection, Refusal } from "../../rules/refusal.ts";
import { decimalText, type SentScore, scaleScore, scoreJson } from "../../rules/scores/score.ts";
import type { Handlers } from "../handler.ts";
import { PLAYERS, type Presenter } from "./presenter.ts";
import { answerRead } from "./reads.ts";

export function standingHandlers(gateway: Gateway): Handlers {
  return {
    rankOfScore: (call) =>
      answerRead(gateway, call, PLAYERS, (shown) => json.raw(rankOfScoreFields(shown, call.input.query.score))),
    scoreForRank(call) {
      const { rank, top_percent } = call.input.query;
      return answerRead(gateway, call, PLAYERS, ({ view }) =>
        json.raw(lineFields(view, { max_rank: rank, top_percent })),
      );
    },
    histogram: (call) =>
      answerRead(gateway, call, PLAYERS, ({ view }) => json.raw(histogramFields(view, call.input.query.buckets))),
  };
}

function rankOfScoreFields(shown: Presenter, sent: SentScore): string {
  const { view } = shown;
  const score = scaleScore(view.rules.columns, sent);
  if (isRejection(score)) throw new Refusal("invalid_request", score.detail);
  const rank = rankOfScore(view, score);
  const percentile = view.total === 0 ? 100 : (100 * (view.total - countAboveNewcomer(view, score))) / view.total;
  const fields = `"score":${scoreJson(view.rules.columns, score)},"rank":${rank},"percentile":${percentile}`;
  return fields + shown.tierField({ rank, score });
}

function lineFields(view: View, line: BandEdge): string {
  const score = scoreOnLine(view, line);
  return `"rank":${rankOnLine(view, line)},"score":${score ? scoreJson(view.rules.columns, score) : null}`;
}

function histogramFields(view: View, mostBuckets: number): string {
  const { decimals } = view.rules.columns[0];
  const buckets = histogram(view, mostBuckets).map(
    ({ from, to, count }) =>
      `{"from":${decimalText(from, decimals)},"to":${decimalText(to, decimals)},"count":${count}}`,
  );
  return `"buckets":[${buckets.join(",")}]`;
}
