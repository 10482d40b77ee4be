import type { JSX } from "preact";
import type { Board, SentSettings } from "../../src/client/index.ts";
import { BOARD_PATTERN } from "../format/season-id.ts";
import { coveredBoard } from "../state/board-context.ts";
import { api } from "../state/session.ts";
import { Field } from "../ui/fields.tsx";
import { FieldError } from "../ui/refusals.ts";

export function BoardNameField({ initial }: { readonly initial?: string }): JSX.Element {
  return (
    <Field
      label="Name of the board"
      name="board"
      required
      pattern={BOARD_PATTERN}
      hint="Letters, digits, - and _"
      defaultValue={initial}
    />
  );
}

export async function createBoard(name: string, settings: SentSettings): Promise<Board> {
  // Check first, since the same request would replace the settings of a board that exists.
  if (await coveredBoard(api(), name)) throw new FieldError("board", `There is already a board named ${name}.`);
  return api().putBoard(name, settings);
}
