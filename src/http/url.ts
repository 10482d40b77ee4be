import { Refusal } from "../rules/refusal.ts";

/**
 * The path that routes are matched on. It stays encoded, so that an id may hold a slash. Colons are encoded too,
 * here and in routes, since Hono would take `:apply` for a parameter.
 */
export function routedPath({ url }: Request): string {
  const query = url.indexOf("?");
  return withoutColons(url.slice(url.indexOf("/", "https://".length), query < 0 ? url.length : query));
}

export function routePattern(contractPath: string): string {
  return withoutColons(contractPath).replace(/\{(\w+)\}/g, ":$1");
}

function withoutColons(path: string): string {
  return path.includes(":") ? path.replaceAll(":", "%3A") : path;
}

/** Hono and URLSearchParams both let a broken escape through, which would make it part of an id. */
export function checkEncoding(url: string): void {
  try {
    if (url.includes("%")) decodeURIComponent(url);
  } catch {
    throw new Refusal("invalid_request", "the URL has a % that does not start percent-encoded UTF-8");
  }
}

export function queryOf(url: string): Record<string, string> | undefined {
  const start = url.indexOf("?");
  if (start < 0) return undefined;
  const query: Record<string, string> = {};
  for (const [name, value] of new URLSearchParams(url.slice(start))) {
    if (name in Object.prototype) throw new Refusal("invalid_request", `unknown query parameter ${name}`);
    if (name in query) throw new Refusal("invalid_request", `query parameter ${name} is given more than once`);
    query[name] = value;
  }
  return query;
}
