import type { Input, OperationName } from "../../contract/operations.ts";
import { parseQuery } from "../../contract/parse.ts";
import { Refusal } from "../../rules/refusal.ts";

const REMEMBERED_QUERIES = 64;
/** A slice keeps the whole target alive, and a long one mostly holds a cursor, which does not come again. */
const LONGEST_REMEMBERED_TARGET = 256;

/** Validates one operation's query strings. A game sends the same few over and over, so requests share the results. */
export class QueryReader<N extends OperationName> {
  readonly #name: N;
  readonly #remembered = new Map<string, Input<N>["query"]>();

  constructor(name: N) {
    this.#name = name;
  }

  read(target: string): Input<N>["query"] {
    const start = target.indexOf("?");
    const text = start < 0 ? "" : target.slice(start);
    const known = this.#remembered.get(text);
    if (known) return known;
    const query = parseQuery(this.#name, start < 0 ? undefined : parametersOf(text));
    Object.freeze(query);
    if (this.#remembered.size === REMEMBERED_QUERIES) this.#remembered.clear();
    if (target.length <= LONGEST_REMEMBERED_TARGET) this.#remembered.set(text, query);
    return query;
  }
}

function parametersOf(text: string): Record<string, string> {
  const query: Record<string, string> = {};
  for (const [name, value] of new URLSearchParams(text)) {
    if (name in Object.prototype) throw new Refusal("invalid_request", `unknown query parameter ${name}`);
    if (name in query) throw new Refusal("invalid_request", `query parameter ${name} is given more than once`);
    query[name] = value;
  }
  return query;
}
