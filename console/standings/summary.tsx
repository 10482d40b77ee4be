import type { JSX } from "preact";
import type { EntryList } from "../../src/client/index.ts";
import { numberText } from "../format/numbers.ts";
import { Card } from "../ui/card.tsx";
import { Figures } from "../ui/figures.tsx";
import { Tag } from "../ui/tag.tsx";
import { Time } from "../ui/time.tsx";
import { Leader } from "./rows/leader.tsx";

export function Summary({ top }: { readonly top: EntryList }): JSX.Element {
  return (
    <>
      <Leader entries={top.entries} />
      <Card title={top.season_id} tools={<Tag word={top.status} />}>
        <Figures
          of={{
            Players: numberText(top.total_players),
            Version: numberText(top.leaderboard_version),
            "As of": <Time at={top.as_of} />,
          }}
        />
      </Card>
    </>
  );
}
