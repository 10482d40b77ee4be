import type { JSX } from "preact";
import { useContext, useRef } from "preact/hooks";
import type { Reading, Score } from "../../../src/client/index.ts";
import { nameOf } from "../../format/names.ts";
import { columnsOf, columnTexts, type Displays, gapText, numberText } from "../../format/numbers.ts";
import type { Rounds } from "../../groups/use-rounds.ts";
import { ScoreDisplay } from "../../state/score-display.ts";
import { Empty } from "../../ui/loaded.tsx";
import { labelOf, type RankingEntry, RankingRow, ScoreCells, type ScoreColumn } from "./ranking-row.tsx";
import { ROUND_WIDTH, rowLayout, textWidth } from "./row-layout.ts";
import { useMoves } from "./use-moves.ts";
import { useRowWidth } from "./use-row-width.ts";
import { useSlidingRows } from "./use-sliding-rows.ts";

/** Titles are in smaller type than scores, and a long one is cut at this width in em. */
const [TITLE_SIZE, WIDEST_TITLE] = [0.72, 6];

export interface RankingList extends Reading {
  readonly entries: RankingEntry[];
}

interface RankingProps {
  readonly list: RankingList;
  /** The best score, for a list that does not start at the top. */
  readonly leader?: Score;
  readonly rounds?: Rounds;
  readonly selected?: string;
  /** Makes each name a link. */
  readonly hrefOf?: (playerId: string) => string;
  readonly empty?: string;
}

/** A run of entries that shows how they move. */
export function Ranking(props: RankingProps): JSX.Element {
  const { list, empty = "No scores yet." } = props;
  return list.entries.length > 0 ? <Rows {...props} /> : <Empty>{empty}</Empty>;
}

function Rows({ list, leader, rounds, selected, hrefOf }: RankingProps): JSX.Element {
  const { entries } = list;
  const moves = useMoves(list);
  const box = useRef<HTMLDivElement>(null);
  const rows = useSlidingRows<HTMLOListElement>(entries);
  const best = leader ?? (entries[0].rank === 1 ? entries[0].score : undefined);
  const scores = scoreColumns(entries, best, useContext(ScoreDisplay), rounds && "Total");
  // The longest name so far, so that a live list does not change its layout back and forth.
  const name = useRef(0);
  name.current = Math.max(name.current, ...entries.map((entry) => textWidth(nameOf(entry))));
  const rank = Math.max(2.4, textWidth(numberText(entries[entries.length - 1].rank)) + 0.9);
  const sources = rounds?.sources ?? [];
  const layout = rowLayout(useRowWidth(box, entries.length), {
    rank,
    name: name.current,
    scores: scores.map(({ width }) => width),
    rounds: sources.length,
    labels: entries.some(labelOf),
  });
  const shownRounds = sources.slice(sources.length - layout.rounds).map(
    ({ id, title }): ScoreColumn => ({
      kind: "round",
      title,
      width: ROUND_WIDTH,
      texts: entries.map(({ player_id }) => rounds?.pointsText(player_id, id) ?? ""),
    }),
  );
  const columns = [...shownRounds, ...scores];
  const leads = entries.map(({ score }) => columnsOf(score)[0]);
  return (
    <div
      ref={box}
      class="ranking"
      data-stacked={layout.stacked}
      data-with={layout.decorations.join(" ")}
      style={{ "--rank": `${rank}em`, "--labels": `${layout.labelsWidth}em`, "--scale": layout.scale }}
    >
      {columns.some(({ title }) => title) && <ScoreCells columns={columns} />}
      <ol ref={rows}>
        {entries.map((entry, i) => (
          <RankingRow
            key={entry.player_id === null ? i : `id ${entry.player_id}`}
            entry={entry}
            share={shareOf(leads[i], leads[0])}
            move={moves.get(entry.player_id)}
            selected={entry.player_id === selected}
            href={entry.player_id === null ? undefined : hrefOf?.(entry.player_id)}
          >
            <ScoreCells columns={columns} row={i} />
          </RankingRow>
        ))}
      </ol>
      {layout.rounds < sources.length && (
        <p class="note">
          The last {layout.rounds} of {sources.length} rounds.
        </p>
      )}
    </div>
  );
}

/** Each column of the scores, and for times the gap to the best. */
function scoreColumns(
  entries: readonly RankingEntry[],
  best: Score | undefined,
  displays: Displays,
  title = "",
): ScoreColumn[] {
  const rows = entries.map(({ score }) => columnTexts(score, displays));
  const gaps = best === undefined ? [] : entries.map(({ score }) => gapText(score, best, displays));
  const hasGaps = gaps.some(Boolean);
  const columns = rows[0].map((_, i) =>
    sized(
      "score",
      displays[i]?.name ?? (hasGaps ? "Time" : title),
      rows.map((row) => row[i]),
    ),
  );
  return hasGaps ? columns.toSpliced(1, 0, sized("gap", "Gap", gaps)) : columns;
}

function sized(kind: ScoreColumn["kind"], title: string, texts: readonly string[]): ScoreColumn {
  const width = Math.max(Math.min(textWidth(title) * TITLE_SIZE, WIDEST_TITLE), ...texts.map(textWidth));
  return { kind, title, texts, width };
}

/** How near a score comes to the best on screen, whichever way the board is ordered. */
function shareOf(score: number, best: number): number {
  return score > 0 && best > 0 ? Math.min(score / best, best / score) : 0;
}
