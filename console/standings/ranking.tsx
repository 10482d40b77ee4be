import type { JSX } from "preact";
import { useContext } from "preact/hooks";
import type { Reading } from "../../src/client/index.ts";
import { columnsOf, columnTexts, numberText } from "../format/numbers.ts";
import { ScoreDisplay } from "../state/score-display.ts";
import { Empty } from "../ui/loaded.tsx";
import { type RankingEntry, RankingRow } from "./ranking-row.tsx";
import { useMoves } from "./use-moves.ts";
import { useSlidingRows } from "./use-sliding-rows.ts";

interface RankingProps {
  readonly list: Reading & { readonly entries: RankingEntry[] };
  readonly selected?: string;
  /** Makes each name a link. */
  readonly hrefOf?: (playerId: string) => string;
}

/** A run of entries that shows how they move. */
export function Ranking({ list, selected, hrefOf }: RankingProps): JSX.Element {
  const { entries } = list;
  const displays = useContext(ScoreDisplay);
  const moves = useMoves(list);
  const rows = useSlidingRows<HTMLOListElement>(entries);
  if (entries.length === 0)
    return <Empty>{list.total_players === 0 ? "No scores yet." : "Nobody is this far down."}</Empty>;

  const scores = entries.map(({ score }) => columnTexts(score, displays));
  const leads = entries.map(({ score }) => columnsOf(score)[0]);
  const widths = scores[0].map((_, column) => Math.max(...scores.map((score) => score[column].length)));
  const rankLetters = numberText(entries[entries.length - 1].rank).length;
  return (
    <ol ref={rows} class="ranking" style={{ "--letters": rankLetters }}>
      {entries.map((entry, i) => (
        <RankingRow
          key={entry.player_id === null ? i : `id ${entry.player_id}`}
          entry={entry}
          score={scores[i].map((text, column) => ({ text, width: widths[column] }))}
          share={shareOf(leads[i], leads[0])}
          move={moves.get(entry.player_id)}
          selected={entry.player_id === selected}
          href={entry.player_id === null ? undefined : hrefOf?.(entry.player_id)}
        />
      ))}
    </ol>
  );
}

/** How near a score comes to the best on screen, whichever way the board is ordered. */
function shareOf(score: number, best: number): number {
  return score > 0 && best > 0 ? Math.min(score / best, best / score) : 0;
}
