/** An idempotency key. `crypto.randomUUID` is missing from pages that are served over plain HTTP. */
export function uniqueId(): string {
  return `console-${Array.from(crypto.getRandomValues(new Uint32Array(3)), (part) => part.toString(36)).join("")}`;
}
