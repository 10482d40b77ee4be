/** Matches what the server refused to the fields of the form that sent it. */
import { createContext } from "preact";
import { RankledgerError } from "../../src/client/index.ts";
import { errorText, sentence } from "../format/errors.ts";

/** Thrown by a form's own checks. It is shown beside the field with this name. */
export class FieldError extends Error {
  readonly field: string;

  constructor(field: string, message: string) {
    super(message);
    this.field = field;
  }
}

export interface Refusal {
  /** The name of the field that it is shown beside. Absent when it is about the whole form. */
  readonly field?: string;
  readonly text: string;
}

export interface FormField {
  readonly name: string;
  readonly label: string;
  /** What the API calls the value, like `teams.best`. */
  readonly path: string;
}

export const Refusals = createContext<readonly Refusal[]>([]);

const PATH = /[a-z_]+(?:\.\w+|\[\d+\])*/.source;
/** The API says `path: problem` or `path is missing`, and joins several with semicolons. */
const ABOUT_FIELD = new RegExp(`^(${PATH})(?:: (.*)| is missing)$`, "s");
const BETWEEN_PROBLEMS = new RegExp(`; (?=${PATH}(?:: | is missing))`);
const WORD = new RegExp(PATH, "g");

export function fieldsOf(form: HTMLFormElement): FormField[] {
  return Array.from(form.querySelectorAll<HTMLElement>("[data-field]"), ({ dataset }) => ({
    name: dataset.field as string,
    label: dataset.label as string,
    path: dataset.path ?? (dataset.field as string),
  }));
}

export function refusalsOf(error: Error, fields: readonly FormField[]): Refusal[] {
  if (error instanceof FieldError) {
    return [{ field: fields.find(({ name }) => name === error.field)?.name, text: error.message }];
  }
  if (!(error instanceof RankledgerError)) return [{ text: error.message }];
  return errorText(error)
    .split(BETWEEN_PROBLEMS)
    .map((problem) => {
      const [, path, words = "cannot be blank"] = ABOUT_FIELD.exec(problem) ?? [];
      const field = path === undefined ? undefined : fieldAt(path, fields);
      if (field) return { field: field.name, text: sentence(withLabels(words, fields)) };
      const named = problem.match(WORD)?.flatMap((word, i) => fieldNamed(word, fields, i === 0) ?? []);
      return { field: named?.[0]?.name, text: sentence(withLabels(problem, fields)) };
    });
}

/** The field that holds the value at a path, or else the first that is a part of it. */
function fieldAt(path: string, fields: readonly FormField[]): FormField | undefined {
  const within = (inner: string, outer: string): boolean =>
    inner.startsWith(outer) && /^($|[.[])/.test(inner.slice(outer.length));
  const holders = fields.filter((field) => within(path, field.path)).sort((a, b) => b.path.length - a.path.length);
  return holders[0] ?? fields.find((field) => within(field.path, path));
}

/** A plain word such as `order` is taken for a field only where it opens the sentence. */
function fieldNamed(word: string, fields: readonly FormField[], opens = false): FormField | undefined {
  return opens || /[_.]/.test(word) ? fields.find(({ path }) => path === word) : undefined;
}

function withLabels(text: string, fields: readonly FormField[]): string {
  return text.replace(WORD, (word) => {
    const field = fieldNamed(word, fields);
    return field ? `“${field.label}”` : word;
  });
}
