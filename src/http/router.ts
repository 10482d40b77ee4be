import { RegExpRouter } from "hono/router/reg-exp-router";
import type { Answer, HttpRequest } from "./transport/exchange.ts";

/** The path's parameters come still encoded. */
export type Endpoint = (request: HttpRequest, params: Record<string, string>) => Answer;

interface Route {
  readonly endpoint: Endpoint;
  readonly parameters: readonly string[];
}

const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];
const PARAMETER = /\{(\w+)\}/g;

/** Paths are matched while still encoded, so that an id may hold a slash. */
export class Router {
  readonly #routes = new RegExpRouter<Route>();

  /** Parameters are written as in the contract: `/boards/{board}`. */
  add(method: string, path: string, endpoint: Endpoint): void {
    const parameters = Array.from(path.matchAll(PARAMETER), (match) => match[1]);
    this.#routes.add(method, withoutColons(path).replace(PARAMETER, ":$1"), { endpoint, parameters });
  }

  /** Undefined if no route has this method and path. */
  dispatch(method: string, request: HttpRequest): Answer | undefined {
    const [[found], captured] = this.#routes.match(method, routedPath(request.target));
    if (!found || !captured) return undefined;
    const [{ endpoint, parameters }, indexes] = found;
    const params: Record<string, string> = {};
    for (const name of parameters) params[name] = captured[indexes[name] as number];
    return endpoint(request, params);
  }

  methodsOf({ target }: HttpRequest): string[] {
    return METHODS.filter((method) => this.#routes.match(method, routedPath(target))[0].length > 0);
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
