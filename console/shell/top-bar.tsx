import type { JSX } from "preact";
import logo from "../logo.svg";
import { go, hrefOf } from "../state/route.ts";
import { type Holder, holds, isOwner, signOut } from "../state/session.ts";
import { useSharedState } from "../state/shared-state.ts";
import { theme, toggleTheme } from "../state/theme.ts";

export function TopBar({ view, holder }: { readonly view: string; readonly holder?: Holder }): JSX.Element {
  const link = (to: string, text: string): JSX.Element => (
    <a href={hrefOf({ view: to })} aria-current={to === (view || "boards") ? "page" : undefined}>
      {text}
    </a>
  );
  return (
    <header class="top-bar">
      <a class="brand" href="#/">
        <img src={logo} alt="" width={26} height={26} /> rankledger
      </a>
      {holder && (
        <nav class="tabs" aria-label="Main">
          {link("boards", "Boards")}
          {holds("moderate") && link("players", "Players")}
          {isOwner() && link("keys", "Keys")}
          {isOwner() && link("operations", "Operations")}
        </nav>
      )}
      <div class="row">
        {holder && <bdi class="note">{holder.name}</bdi>}
        <button type="button" onClick={toggleTheme}>
          {useSharedState(theme) === "dark" ? "Light" : "Dark"}
          <span class="unseen"> theme</span>
        </button>
        {holder ? (
          <button type="button" onClick={leave}>
            Sign out
          </button>
        ) : (
          <a class="button primary" href={hrefOf({ view: "sign-in" })}>
            Sign in
          </a>
        )}
      </div>
    </header>
  );
}

function leave(): void {
  signOut();
  go({ view: "" });
}
