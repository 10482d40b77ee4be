import type { JSX } from "preact";
import { session } from "../state/session.ts";
import { Empty } from "../ui/loaded.tsx";
import { SignInCard } from "./sign-in-card.tsx";

/** Stands in for a view that needs a role which the viewer lacks. Signing in here opens that view. */
export function NotAllowed(): JSX.Element {
  const { holder } = session.value;
  return (
    <div class="gate stack">
      <Empty>{holder ? `The key ${holder.name} does not reach this page.` : "This page needs a key."}</Empty>
      <SignInCard />
    </div>
  );
}
