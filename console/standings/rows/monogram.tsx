import type { JSX } from "preact";
import type { Entry } from "../../../src/client/index.ts";
import { hueOf, initialsOf, nameOf } from "../../format/names.ts";

/** A player's initials. An avatar is not loaded, since that would tell a stranger's server who is looking. */
export function Monogram({ entry }: { readonly entry: Entry }): JSX.Element {
  return (
    <span class="monogram" aria-hidden="true" style={{ "--hue": hueOf(entry.player_id ?? "") }}>
      {entry.player_id === null ? "?" : initialsOf(nameOf(entry))}
    </span>
  );
}
