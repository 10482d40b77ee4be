import type { JSX } from "preact";
import type { ConsoleRoute } from "../state/route.ts";
import { api } from "../state/session.ts";
import { Card } from "../ui/card.tsx";
import { Downloads } from "./downloads.tsx";

export function StandingsDownloads({ target, segment }: Pick<ConsoleRoute, "target" | "segment">): JSX.Element {
  return (
    <Card title="Download">
      <Downloads
        what="standings"
        name={[target, segment?.replace(":", "-"), "standings"].filter(Boolean).join("-")}
        jsonLines={() => api().bytes("exportSeason", { params: { season: target }, query: { segment } })}
        layout={async ({ standingsLayout, shapeOf }) => standingsLayout(await shapeOf(target))}
      />
    </Card>
  );
}
