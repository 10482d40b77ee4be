import type { ComponentChildren, JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { Form } from "./form.tsx";

export interface Match {
  readonly id: string;
  readonly name: string;
  readonly detail: string;
}

export interface Found {
  readonly matches: readonly Match[];
  /** Says why there is a choice to make, or nothing to choose. Without it, a single match is opened at once. */
  readonly remark?: ComponentChildren;
}

interface SearchProps {
  readonly label: string;
  readonly find: (text: string) => Promise<Found>;
  readonly open: (match: Match) => Promise<void>;
}

/** A search field. Where it is not plain what was meant, it lists the matches to choose from. */
export function Search({ label, find, open }: SearchProps): JSX.Element {
  const [found, setFound] = useState<Found>();
  const field = useRef<HTMLInputElement>(null);
  const chosen = useRef<Match>(undefined);

  async function submit(): Promise<void> {
    const match = chosen.current;
    chosen.current = undefined;
    const text = field.current?.value ?? "";
    const answer = match ? { matches: [match] } : text.trim() ? await find(text) : undefined;
    if (answer?.matches.length !== 1 || answer.remark) return setFound(answer);
    close();
    await open(answer.matches[0]);
  }

  function choose(match: Match): void {
    chosen.current = match;
  }

  function close(): void {
    setFound(undefined);
    field.current?.focus();
  }

  return (
    <search class="search" aria-label={label} onKeyDown={({ key }) => key === "Escape" && close()}>
      <Form inline onSubmit={submit} onInput={() => setFound(undefined)}>
        <input ref={field} type="search" required aria-label={label} placeholder={label} />
        {/* Enter presses a form's first button, which must not be a match. */}
        <button type="submit">Find</button>
        {found && (
          <div class="matches">
            <p class="note" role="status">
              {found.remark || `${found.matches.length} matches. Choose one.`}
            </p>
            {found.matches.map((match) => (
              <button key={match.id} type="submit" onClick={() => choose(match)}>
                <bdi>{match.name}</bdi> <small>{match.detail}</small>
              </button>
            ))}
          </div>
        )}
      </Form>
    </search>
  );
}
