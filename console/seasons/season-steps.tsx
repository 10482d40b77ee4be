/** The confirmation dialog for each step of closing a season. */
import type { Snapshot } from "../../src/client/index.ts";
import { countText } from "../format/numbers.ts";
import { go } from "../state/route.ts";
import { api } from "../state/session.ts";
import { confirmThen } from "../ui/confirmation.tsx";
import { Field } from "../ui/fields.tsx";

export function closeSeason(season: string): void {
  confirmThen({
    title: `Close ${season}?`,
    consequence: "Results completed before now count until the grace ends. A closed season cannot be opened again.",
    fields: <Field label="Grace in seconds" name="grace" type="number" min={0} hint="Blank for the board's own." />,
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

export function approve(season: string, { revision, total_players, sha256 }: Snapshot): void {
  confirmThen({
    title: `Approve revision ${revision}?`,
    consequence: (
      <>
        Rewards will be paid from its {countText(total_players, "player")}. Its hash is <code>{sha256}</code>.
      </>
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
    verb: "Make revision",
    async run() {
      const { revision } = await api().call("createSnapshot", { params: { season } });
      return `The newest revision is ${revision}.`;
    },
  });
}
