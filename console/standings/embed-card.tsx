import type { JSX } from "preact";
import type { ConsoleRoute } from "../state/route.ts";
import { Card } from "../ui/card.tsx";

export function EmbedCard({ target, segment }: Pick<ConsoleRoute, "target" | "segment">): JSX.Element {
  const address = `${location.origin}/embed/${target}${segment ? `?${new URLSearchParams({ segment })}` : ""}`;
  return (
    <Card title="On your site" tools={<a href={address}>Preview</a>}>
      <pre>{`<iframe src="${address}" title="Leaderboard" width="480" height="540"></iframe>`}</pre>
    </Card>
  );
}
