import { Refusal } from "../../rules/refusal.ts";

const ORIGIN = /^https?:\/\/[^/?]*/i;

/** A request may name a whole URL, as one to a proxy does. */
export function withoutOrigin(url: string): string {
  return url[0] === "/" ? url : url.replace(ORIGIN, "");
}

/** URLSearchParams lets a broken escape through, which would make it part of an id. */
export function checkEncoding(target: string): void {
  try {
    if (target.includes("%")) decodeURIComponent(target);
  } catch {
    throw new Refusal("invalid_request", "the URL has a % that does not start percent-encoded UTF-8");
  }
}

export function decodeInPlace(params: Record<string, string>): void {
  for (const name in params) if (params[name].includes("%")) params[name] = decodeURIComponent(params[name]);
}
