import type { JSX } from "preact";

/** What to type to see a first rank. Without a board, it starts by making one. */
export function FirstScore({ board }: { readonly board?: string }): JSX.Element {
  const name = board ?? "arena";
  const steps = [...(board ? [] : [`boards create ${name} --public`]), `submit ${name} ana 900`, `top ${name}`];
  return <pre>{steps.map((step) => `npx rankledger ${step}`).join("\n")}</pre>;
}
