/** The confirmation dialog for each step of closing a season. */
import type { Snapshot } from "../../src/client/index.ts";
import { countText } from "../format/numbers.ts";
import { boardOf } from "../format/season-id.ts";
import { go } from "../state/route.ts";
import { api } from "../state/session.ts";
import { confirmThen } from "../ui/confirmation.tsx";
import { Check, Field } from "../ui/fields.tsx";
import { pays, Terms } from "./terms.tsx";
import { WaitingReviews } from "./waiting-reviews.tsx";

export function closeSeason(season: string): void {
  confirmThen({
    title: `Close ${season}?`,
    consequence: "Results completed before now count until the grace ends. A closed season cannot be opened again.",
    fields: (
      <Field
        label="Grace in seconds"
        name="grace"
        path="grace_seconds"
        type="number"
        min={0}
        hint="Blank for the board's own."
      />
    ),
    typed: season,
    verb: "Close season",
    destructive: true,
    async run(values) {
      await api().call("closeSeason", { params: { season }, body: { grace_seconds: values.number("grace") } });
      // The board's name now leads to the next season, and this one still needs approval.
      go({ view: "seasons", target: season });
      return `${season} is closing.`;
    },
  });
}

export function approve(season: string, snapshot: Snapshot): void {
  const { revision, total_players, sha256 } = snapshot;
  confirmThen({
    title: `Approve revision ${revision}?`,
    consequence: (
      <div class="stack">
        <p>
          This pins the standings of {countText(total_players, "player")}, whose hash is <code>{sha256}</code>.
          {pays(snapshot) && " Rewards can then be claimed, on these terms:"}
        </p>
        <Terms snapshot={snapshot} />
        <WaitingReviews season={season} />
      </div>
    ),
    typed: season,
    verb: "Approve",
    async run() {
      await api().call("approveSeason", { params: { season }, body: { revision } });
      return `${season} is final at revision ${revision}.`;
    },
  });
}

export function revise(season: string): void {
  confirmThen({
    title: "Make a new revision?",
    consequence: "It gathers the adjustments made since the last one. Earlier revisions stay as they are.",
    fields: <Check label="Pay by the brackets and prizes that the board has now" name="terms" />,
    verb: "Make revision",
    async run(values) {
      const board = values.checked("terms") && (await api().call("getBoard", { params: { board: boardOf(season) } }));
      const body = board
        ? {
            brackets: board.brackets,
            prizes: board.prizes ?? [],
            team_brackets: board.teams && (board.teams.brackets ?? []),
          }
        : {};
      const { revision } = await api().call("createSnapshot", { params: { season }, body });
      return `The newest revision is ${revision}.`;
    },
  });
}
