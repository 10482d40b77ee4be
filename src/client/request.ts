import { type OperationName, ROUTES } from "../contract/routes.ts";
import { refusal } from "./error.ts";

export interface Parts {
  readonly params?: object;
  readonly query?: object;
  readonly body?: unknown;
  readonly ifMatch?: string;
}

export interface Encoded {
  readonly method: string;
  /** With the query. */
  readonly path: string;
  readonly body: string | undefined;
  readonly ifMatch: string | undefined;
}

export function encode(name: OperationName, { params = {}, query = {}, body, ifMatch }: Parts): Encoded {
  const { method, path } = ROUTES[name];
  try {
    const filled = path.replace(/\{(\w+)\}/g, (_, key) => pathPart(key, (params as Record<string, unknown>)[key]));
    const search = Object.entries(query)
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => `${key}=${encodeURIComponent(value)}`)
      .join("&");
    return { method, path: search ? `${filled}?${search}` : filled, body: JSON.stringify(body), ifMatch };
  } catch (error) {
    throw refusal("invalid_request", `the request cannot be sent: ${(error as Error).message}`);
  }
}

/** A URL drops the segments `.` and `..`, which would turn the request into another. */
function pathPart(key: string, value: unknown): string {
  const text = `${value ?? ""}`;
  if (text === "" || text === "." || text === "..") throw new Error(`${key} cannot be ${JSON.stringify(text)}`);
  return encodeURIComponent(text);
}
