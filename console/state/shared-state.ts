import { useLayoutEffect, useState } from "preact/hooks";

/** A value that lives outside the component tree, and redraws the components that read it. */
export class SharedState<T> {
  #value: T;
  readonly #listeners = new Set<() => void>();

  constructor(value: T) {
    this.#value = value;
  }

  get value(): T {
    return this.#value;
  }

  set(value: T): void {
    this.#value = value;
    for (const listener of this.#listeners) listener();
  }

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

export function useSharedState<T>(state: SharedState<T>): T {
  const [, redraw] = useState({});
  useLayoutEffect(() => state.subscribe(() => redraw({})), [state]);
  return state.value;
}
