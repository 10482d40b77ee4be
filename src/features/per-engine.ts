import type { Engine } from "../engine/index.ts";

/** State that several features of one engine share. It is made when first asked for. */
export function perEngine<T>(create: (engine: Engine) => T): (engine: Engine) => T {
  const made = new WeakMap<Engine, T>();
  return (engine) => {
    if (!made.has(engine)) made.set(engine, create(engine));
    return made.get(engine) as T;
  };
}
