/** Headers are plain objects, which the Node adapter writes without building a Headers. It may add to them. */
import { STATUS_CODES } from "node:http";
import { ERROR_STATUS, type ErrorCode } from "../contract/errors.ts";

/** No request is authorised by a cookie, so any origin may read an answer. Preflights decide what it may send. */
export function unsharedHeaders(contentType: string): Record<string, string> {
  return { "content-type": contentType, "cache-control": "no-store", "access-control-allow-origin": "*" };
}

type Json = string | Uint8Array<ArrayBuffer>;

export function jsonResponse(json: Json, status = 200): Response {
  return new Response(json, { status, headers: unsharedHeaders("application/json") });
}

/** A cache may keep this, but must ask before each use: that is what lets privacy act at once behind a CDN. */
export function sharedResponse(json: Json, digest: string, ifNoneMatch: string | undefined): Response {
  const headers = unsharedHeaders("application/json");
  headers["cache-control"] = "public, max-age=0, must-revalidate";
  headers["access-control-expose-headers"] = "etag";
  headers.vary = "authorization";
  headers.etag = `W/"${digest}"`;
  const unchanged = ifNoneMatch === "*" || ifNoneMatch?.includes(`"${digest}"`);
  return unchanged ? new Response(null, { status: 304, headers }) : new Response(json, { headers });
}

export interface Cause {
  readonly code: ErrorCode;
  readonly message: string;
  readonly facts?: Readonly<Record<string, unknown>>;
}

export function problemResponse({ code, message, facts }: Cause, status: number = ERROR_STATUS[code]): Response {
  const headers = unsharedHeaders("application/problem+json");
  if (status === 401) headers["www-authenticate"] = "Bearer";
  if (status === 429 || status === 503) {
    headers["retry-after"] = "1";
    headers["access-control-expose-headers"] = "retry-after";
  }
  const problem = { ...facts, type: "about:blank", title: STATUS_CODES[status], status, code, detail: message };
  return new Response(JSON.stringify(problem), { status, headers });
}
