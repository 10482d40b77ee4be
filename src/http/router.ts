import { type Result, UnsupportedPathError } from "hono/router";
import { RegExpRouter } from "hono/router/reg-exp-router";
import type { Answer, HttpRequest } from "./transport/exchange.ts";

/** The path's parameters come still encoded. */
export type Endpoint = (request: HttpRequest, params: Record<string, string>) => Answer;

interface Route {
  readonly endpoint: Endpoint;
  /** Each with the length of the verb that follows it in its part of the path, as in `{player}:claim`. */
  readonly parameters: readonly (readonly [name: string, verbLength: number])[];
}

const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];
const PARAMETER = /\{(\w+)\}([^/]*)/g;

/** Paths are matched while still encoded, so that an id may hold a slash. */
export class Router {
  readonly #routes = new RegExpRouter<Route>();
  /** One matcher cannot have a word and a parameter in the same place, as `teams/top` and `teams/{team}/rank` do. */
  readonly #overlapping = new RegExpRouter<Route>();

  /** Parameters are written as in the contract: `/boards/{board}`. */
  add(method: string, path: string, endpoint: Endpoint): void {
    const encoded = withoutColons(path);
    const parameters = Array.from(encoded.matchAll(PARAMETER), ([, name, verb]) => [name, verb.length] as const);
    const pattern = encoded.replace(PARAMETER, (_, name, verb) => (verb ? `:${name}{[^/]+${verb}}` : `:${name}`));
    try {
      this.#routes.add(method, pattern, { endpoint, parameters });
    } catch (error) {
      if (!(error instanceof UnsupportedPathError)) throw error;
      this.#overlapping.add(method, pattern, { endpoint, parameters });
    }
  }

  /** Undefined if no route has this method and path. */
  dispatch(method: string, request: HttpRequest): Answer | undefined {
    const [[found], captured] = this.#match(method, routedPath(request.target));
    if (!found || !captured) return undefined;
    const [{ endpoint, parameters }, indexes] = found;
    const params: Record<string, string> = {};
    for (const [name, verbLength] of parameters) {
      const part = captured[indexes[name] as number];
      params[name] = verbLength === 0 ? part : part.slice(0, -verbLength);
    }
    return endpoint(request, params);
  }

  methodsOf({ target }: HttpRequest): string[] {
    return METHODS.filter((method) => this.#match(method, routedPath(target))[0].length > 0);
  }

  #match(method: string, path: string): Result<Route> {
    const result = this.#routes.match(method, path);
    return result[0].length > 0 ? result : this.#overlapping.match(method, path);
  }
}

function routedPath(target: string): string {
  const query = target.indexOf("?");
  return withoutColons(query < 0 ? target : target.slice(0, query));
}

/** Hono would take `:apply` for a parameter. */
function withoutColons(path: string): string {
  return path.includes(":") ? path.replaceAll(":", "%3A") : path;
}
