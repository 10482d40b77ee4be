/**
 * Decides what a ranking's rows have room for. The name is the last thing to give way: decorations go first, then the
 * scores move to a line of their own.
 *
 *     | rank | move | monogram | name       | labels | bar | rounds | scores |
 *
 *     | rank | name                        |
 *     |      |             rounds | scores |
 *
 * Widths are in em, and agree with ranking.css.
 */
const GAP = 0.7;
const PADDING = 1.3;
export const ROUND_WIDTH = 3.2;
/** Fewer rounds than this are not worth keeping beside the name. */
const FEWEST_ROUNDS = 3;
/** A name is sure of this much, and takes up to the second figure from decorations. */
const [LEAST_NAME, MOST_NAME] = [11, 20];
/** The last goes first. */
const DECORATIONS = { move: 2.3, monogram: 1.9, labels: 9, bar: 8 };
/** Labels grow by up to this much once everything else fits. */
const LABELS_GROWTH = 7;

export interface RowNeeds {
  readonly rank: number;
  readonly name: number;
  readonly scores: readonly number[];
  readonly rounds: number;
  readonly labels: boolean;
}

export interface RowLayout {
  readonly stacked: boolean;
  readonly decorations: readonly string[];
  readonly labelsWidth: number;
  /** How many rounds of a series fit. */
  readonly rounds: number;
  /** Below 1 when the scores do not fit even on their own line. */
  readonly scale: number;
}

export function rowLayout(width: number, needs: RowNeeds): RowLayout {
  const room = width - PADDING - needs.rank - GAP;
  const scores = needs.scores.reduce((sum, score) => sum + score + GAP, 0);
  const name = Math.min(needs.name, LEAST_NAME);
  const roundsIn = (spare: number): number =>
    Math.max(0, Math.min(needs.rounds, Math.floor(spare / (ROUND_WIDTH + GAP))));
  const stacked = room - scores < name || roundsIn(room - scores - name) < Math.min(needs.rounds, FEWEST_ROUNDS);
  const rounds = roundsIn(room - scores - (stacked ? 0 : name));
  const figures = scores + rounds * (ROUND_WIDTH + GAP);
  const wanted = Math.min(needs.name, MOST_NAME);

  let spare = room - (stacked ? Math.max(figures, wanted) : figures + wanted);
  const decorations: string[] = [];
  for (const [part, size] of Object.entries(DECORATIONS)) {
    if (part === "labels" && !needs.labels) continue;
    spare -= size + GAP;
    if (spare < 0 || (stacked && (part === "labels" || part === "bar"))) break;
    decorations.push(part);
  }
  const labelsWidth = DECORATIONS.labels + Math.max(0, Math.min(spare, LABELS_GROWTH));
  return { stacked, decorations, labelsWidth, rounds, scale: Math.min(1, room / scores) };
}

/** Roughly how wide a text is drawn, erring on the wide side for digits. */
export function textWidth(text: string): number {
  return [...text].reduce((sum, letter) => sum + (/[\s.,:]/.test(letter) ? 0.34 : letter >= "\u2e80" ? 1 : 0.62), 0);
}
