import { SharedState } from "./shared-state.ts";

const SHOWN_MS = 6000;
let timer: ReturnType<typeof setTimeout> | undefined;

export const notice = new SharedState("");

/** Says briefly what has just happened, to screen readers too. */
export function announce(text: string): void {
  notice.set(text);
  clearTimeout(timer);
  timer = setTimeout(() => notice.set(""), SHOWN_MS);
}
