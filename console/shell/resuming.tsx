import type { JSX } from "preact";
import { resumeSession, signOut } from "../state/session.ts";
import { useAnswer } from "../state/use-answer.ts";
import { Loaded } from "../ui/loaded.tsx";

/** Stands in for every view until the server has confirmed the key that this tab kept. */
export function Resuming(): JSX.Element {
  const answer = useAnswer(resumeSession, []);
  return (
    <main class="page gate stack">
      <h1 class="unseen">Signing in</h1>
      <Loaded answer={answer}>{() => null}</Loaded>
      {answer.error && (
        <div class="row">
          <p class="note">Your key is kept, and this page keeps trying.</p>
          <button type="button" onClick={signOut}>
            Sign out
          </button>
        </div>
      )}
    </main>
  );
}
