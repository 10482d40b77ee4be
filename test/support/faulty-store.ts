// Plants faults in a store by wrapping it, so that the store itself, and other nodes that share it, stay sound.
import type { Store } from "../../src/store/store.ts";

/** Runs in place of one of the store's methods. `proceed` makes the real call, with the same arguments. */
type Fault = (call: { method: string; args: any[]; proceed: () => Promise<any> }) => unknown;

const PARTS = ["ledger", "documents", "checkpoints", "tables"];

/** `faults` are keyed by method, such as "ledger.append" or "scrub". The one under "*" takes all other calls. */
export function faultyStore(store: Store, faults: Record<string, Fault>): Store {
  for (const method of Object.keys(faults)) {
    if (method !== "*" && typeof method.split(".").reduce((owner, name) => owner?.[name], store) !== "function")
      throw new Error(`a store has no method ${method}`);
  }
  const wrap = (owner, prefix: string) =>
    new Proxy(owner, {
      get(_, name) {
        const method = prefix + String(name);
        if (PARTS.includes(method)) return wrap(owner[name], `${method}.`);
        if (typeof owner[name] !== "function") return owner[name];
        const fault = faults[method] ?? faults["*"];
        if (!fault) return owner[name].bind(owner);
        return async (...args) => fault({ method, args, proceed: () => owner[name](...args) });
      },
    });
  return wrap(store, "");
}

/** The same store, which says that other processes write to it too, as PostgreSQL's does. */
export function asShared(store: Store): Store {
  return new Proxy(faultyStore(store, {}), { get: (real, name) => name === "shared" || real[name] });
}
