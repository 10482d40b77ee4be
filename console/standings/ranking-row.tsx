import type { JSX } from "preact";
import type { Entry } from "../../src/client/index.ts";
import { SEAT_SEGMENTS, type Zone } from "../format/league.ts";
import { nameOf } from "../format/names.ts";
import { numberText, roughText } from "../format/numbers.ts";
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
  /** Each column, with the length of its longest text on screen. */
  readonly score: readonly { readonly text: string; readonly width: number }[];
  /** The length of the score's bar, from 0 to 1. */
  readonly share: number;
  readonly move: RankMove | undefined;
  readonly selected: boolean;
  readonly href: string | undefined;
}

export function RankingRow({ entry, score, share, move, selected, href }: RankingRowProps): JSX.Element {
  const direction = move && (move.places > 0 ? "up" : "down");
  const name = <bdi>{nameOf(entry)}</bdi>;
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
      <span class="name">{href ? <a href={href}>{name}</a> : name}</span>
      <span class="labels">{labelOf(entry)}</span>
      {entry.zone && entry.zone !== "stay" && <span class="unseen">{ZONE_MARKS[entry.zone]}</span>}
      <span class="bar" style={{ "--share": share }} />
      {score.map(({ text, width }, column) => (
        <span key={column} class="score" style={{ minWidth: `${width}ch` }}>
          {text}
        </span>
      ))}
    </li>
  );
}

/** A cohort's rows, which have zones, leave out the seat that they all share. */
function labelOf({ label, tier, segments = {}, zone }: RankingEntry): string {
  const shown = Object.keys(segments).filter((name) => !zone || !SEAT_SEGMENTS.includes(name));
  return label ?? [tier, ...shown.map((name) => segments[name])].filter(Boolean).join(" · ");
}
