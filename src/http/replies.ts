import { STATUS_CODES } from "node:http";
import { ERROR_STATUS, type ErrorCode } from "../contract/errors.ts";
import type { Reply } from "./transport/exchange.ts";

/** No request is authorised by a cookie, so any origin may read an answer. Preflights decide what it may send. */
export function unsharedHeaders(contentType: string): Record<string, string> {
  return { "content-type": contentType, "cache-control": "no-store", "access-control-allow-origin": "*" };
}

type Json = string | Uint8Array<ArrayBuffer>;

export function jsonReply(json: Json, status = 200): Reply {
  return { status, headers: unsharedHeaders("application/json"), body: json };
}

/** A cache may keep this, but must ask before each use: that is what lets privacy act at once behind a CDN. */
export function sharedReply(json: Json, digest: string, ifNoneMatch: string | undefined): Reply {
  const headers = unsharedHeaders("application/json");
  headers["cache-control"] = "public, max-age=0, must-revalidate";
  headers["access-control-expose-headers"] = "etag";
  headers.vary = "authorization";
  headers.etag = `W/"${digest}"`;
  const unchanged = ifNoneMatch === "*" || ifNoneMatch?.includes(`"${digest}"`);
  return unchanged ? { status: 304, headers, body: null } : { status: 200, headers, body: json };
}

export interface Cause {
  readonly code: ErrorCode;
  readonly message: string;
  readonly facts?: Readonly<Record<string, unknown>>;
}

export function problemReply({ code, message, facts }: Cause, status: number = ERROR_STATUS[code]): Reply {
  const headers = unsharedHeaders("application/problem+json");
  if (status === 401) headers["www-authenticate"] = "Bearer";
  if (status === 429 || status === 503) {
    headers["retry-after"] = "1";
    headers["access-control-expose-headers"] = "retry-after";
  }
  const problem = { ...facts, type: "about:blank", title: STATUS_CODES[status], status, code, detail: message };
  return { status, headers, body: JSON.stringify(problem) };
}
