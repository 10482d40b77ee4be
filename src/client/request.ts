import { type OperationName, ROUTES } from "../contract/routes.ts";
import { refusal } from "./error.ts";

export interface RequestParts {
  readonly params?: object;
  readonly query?: object;
  /** Bytes are taken to be JSON already. */
  readonly body?: unknown;
  readonly ifMatch?: string;
}

export interface Encoded {
  readonly method: string;
  /** The path, with its query string. */
  readonly path: string;
  readonly body: string | Uint8Array<ArrayBuffer> | undefined;
  readonly ifMatch: string | undefined;
}

export function encode(name: OperationName, { params = {}, query = {}, body, ifMatch }: RequestParts): Encoded {
  const { method, path } = ROUTES[name];
  try {
    const filled = path.replace(/\{(\w+)\}/g, (_, key) => pathPart(key, (params as Record<string, unknown>)[key]));
    const search = Object.entries(query)
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => `${key}=${encodeURIComponent(value)}`)
      .join("&");
    const json = body instanceof Uint8Array ? (body as Uint8Array<ArrayBuffer>) : JSON.stringify(body);
    return { method, path: search ? `${filled}?${search}` : filled, body: json, ifMatch };
  } catch (error) {
    throw refusal("invalid_request", `the request cannot be sent: ${(error as Error).message}`);
  }
}

/** Encodes a path parameter. `.` and `..` are refused, since a URL drops them and the request would become another. */
function pathPart(key: string, value: unknown): string {
  const text = `${value ?? ""}`;
  if (text === "" || text === "." || text === "..") throw new Error(`${key} cannot be ${JSON.stringify(text)}`);
  return encodeURIComponent(text);
}
