import { type ComponentChildren, Fragment, type JSX } from "preact";
import type { Entry } from "../../../src/client/index.ts";
import { SEAT_SEGMENTS, type Zone } from "../../format/league.ts";
import { nameOf } from "../../format/names.ts";
import { numberText, roughText } from "../../format/numbers.ts";
import { Monogram } from "./monogram.tsx";
import type { RankMove } from "./movement.ts";

export interface RankingEntry extends Entry {
  readonly zone?: Zone;
  /** Shown in place of the tier and segments. */
  readonly label?: string;
}

const ZONE_MARKS = { promote: "promotion zone", demote: "demotion zone" };

interface RankingRowProps {
  readonly entry: RankingEntry;
  /** The length of the score's bar, from 0 to 1. */
  readonly share: number;
  readonly move: RankMove | undefined;
  readonly selected: boolean;
  readonly href: string | undefined;
  /** Its scores. */
  readonly children: ComponentChildren;
}

export function RankingRow({ entry, share, move, selected, href, children }: RankingRowProps): JSX.Element {
  const direction = move && (move.places > 0 ? "up" : "down");
  const name = nameOf(entry);
  return (
    <li data-rank={entry.rank} data-move={direction} data-zone={entry.zone} aria-current={selected || undefined}>
      <span class="rank">{numberText(entry.rank)}</span>
      <span class="move">
        {move && (
          <>
            <span class="unseen">{direction} </span>
            {Number.isFinite(move.places) && roughText(Math.abs(move.places))}
          </>
        )}
      </span>
      <Monogram entry={entry} />
      <span class="entry">
        {/* The box that cuts a name takes the name's direction, so that it is the end that goes. */}
        <span class="name" dir="auto" title={name}>
          {href ? <a href={href}>{name}</a> : name}
        </span>
        <span class="labels" dir="auto">
          {labelOf(entry)}
        </span>
        {entry.zone && entry.zone !== "stay" && <span class="unseen">{ZONE_MARKS[entry.zone]}</span>}
        <span class="bar" style={{ "--share": share }} />
        {children}
      </span>
    </li>
  );
}

export interface ScoreColumn {
  readonly kind: "score" | "gap" | "round";
  readonly title: string;
  /** In em. */
  readonly width: number;
  /** One for each row. */
  readonly texts: readonly string[];
}

/** One row's cells, or with no row the columns' titles. A screen reader hears each title with its cell. */
export function ScoreCells({
  columns,
  row,
}: {
  readonly columns: readonly ScoreColumn[];
  readonly row?: number;
}): JSX.Element {
  if (row === undefined) {
    return (
      <div class="cells titles" aria-hidden="true">
        {columns.map(({ title, width }, i) => (
          <span key={i} title={title} style={{ width: `${width}em` }}>
            <small>{title}</small>
          </span>
        ))}
      </div>
    );
  }
  return (
    <span class="cells">
      {columns.map(({ kind, title, width, texts }, i) => (
        <Fragment key={i}>
          {title && texts[row] && <span class="unseen">{title}</span>}
          <span class={kind} style={{ minWidth: `${width}em` }}>
            {texts[row]}
          </span>
        </Fragment>
      ))}
    </span>
  );
}

/** A cohort's rows, which have zones, leave out the seat that they all share. */
export function labelOf({ label, tier, segments = {}, zone }: RankingEntry): string {
  const shown = Object.keys(segments).filter((name) => !zone || !SEAT_SEGMENTS.includes(name));
  return label ?? [tier, ...shown.map((name) => segments[name])].filter(Boolean).join(" · ");
}
