import type { JSX } from "preact";
import { useContext, useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { type Display, numberText, scoreText, shortText } from "../format/numbers.ts";
import { tickTexts, timeText } from "../format/times.ts";
import { ScoreDisplay } from "../state/score-display.ts";
import { useSharedState } from "../state/shared-state.ts";
import { theme } from "../state/theme.ts";

const HEIGHT_PX = 160;
const WHOLE_STEPS = Array.from({ length: 10 }, (_, power) => [1, 2, 5].map((step) => step * 10 ** power)).flat();

interface ChartProps {
  /** Steps are a score over time, in seconds. Bars count by score, so they start at zero. */
  readonly kind: "steps" | "bars";
  readonly x: readonly number[];
  readonly y: readonly (number | null)[];
  readonly names: readonly [x: string, y: string];
  /** The chart in words, for those who cannot see it. */
  readonly summary: string;
}

export function Chart({ kind, x, y, names, summary }: ChartProps): JSX.Element {
  const host = useRef<HTMLDivElement>(null);
  const [display] = useContext(ScoreDisplay);
  const plot = useRef<uPlot | undefined>(undefined);

  useLayoutEffect(() => {
    const element = host.current as HTMLElement;
    const made = new uPlot(optionsOf(kind, names, element, display), [[], []], element);
    const observer = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: HEIGHT_PX }));
    observer.observe(element);
    plot.current = made;
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [kind, display?.display, display?.decimals, useSharedState(theme)]);

  useLayoutEffect(() => plot.current?.setData([[...x], [...y]]));

  return <div ref={host} class="chart" role="img" aria-label={summary} />;
}

function optionsOf(
  kind: ChartProps["kind"],
  names: ChartProps["names"],
  element: HTMLElement,
  display: Display = {},
): uPlot.Options {
  // A canvas cannot read CSS variables, so `.chart` exposes their values through ordinary properties.
  const { color, caretColor: stroke, outlineColor: wash, borderTopColor, fontFamily } = getComputedStyle(element);
  const axis = { stroke: color, font: `11px ${fontFamily}`, ticks: { show: false } };
  const values = (_: uPlot, splits: number[]): string[] => splits.map(shortText);
  const value = (_: uPlot, point: number | null): string => (point === null ? "–" : numberText(point));
  const score = (_: uPlot, point: number | null): string => scoreText(point, [display]);
  const clock = (_: uPlot, splits: number[]): string[] =>
    splits.map((split) => scoreText(split, [{ display: "time" }]));
  const scores = display.display === "time" ? clock : values;
  const bars = kind === "bars";
  const shape = bars
    ? { paths: uPlot.paths.bars?.({ size: [0.8, 40] }), fill: stroke, width: 0 }
    : { paths: uPlot.paths.stepped?.({ align: 1 }), fill: wash, width: 2 };
  return {
    width: element.clientWidth,
    height: HEIGHT_PX,
    padding: [10, 30, 0, 0],
    cursor: { y: false, drag: { x: false, y: false } },
    scales: bars ? { x: { time: false, range: aroundBars }, y: { range: (_, __, most) => [0, most || 1] } } : {},
    axes: [
      {
        ...axis,
        grid: { show: false },
        space: bars ? 70 : 90,
        size: 26,
        values: bars ? scores : (_, splits) => tickTexts(splits),
      },
      {
        ...axis,
        grid: { stroke: borderTopColor, width: 1 },
        size: 52,
        ...(bars ? { values, incrs: WHOLE_STEPS } : { values: scores }),
      },
    ],
    series: [
      { label: names[0], value: bars ? score : (_, seconds) => (seconds ? timeText(seconds * 1000) : "–") },
      { label: names[1], stroke, value: bars ? value : score, points: { show: false }, ...shape },
    ],
  };
}

/** Leaves room for the outer halves of the first and last bars. */
function aroundBars({ data: [x] }: uPlot): uPlot.Range.MinMax {
  const half = x.length > 1 ? (x[1] - x[0]) / 2 : 1;
  return [x[0] - half, x[x.length - 1] + half];
}
