import type { JSX } from "preact";
import { withoutFlags } from "../files/flag-words.ts";
import { sentence } from "../format/errors.ts";

export function noteText(message: string): string {
  return sentence(withoutFlags(message));
}

/** What the import had to say about a file and its rows. */
export function Notes({ notes }: { readonly notes: readonly string[] }): JSX.Element | null {
  if (notes.length === 0) return null;
  return (
    <ul class="remarks">
      {notes.map((note, i) => (
        <li key={i}>{noteText(note)}</li>
      ))}
    </ul>
  );
}
