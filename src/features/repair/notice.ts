/** A repair runs in a process of its own. It leaves a document in the catalog, by which running servers learn of it. */
import { catchUp, type Engine } from "../../engine/index.ts";
import type { DocumentChange } from "../../store/store.ts";

const REPAIR = "repair";
const LATEST = "latest";

/** `seasons` are the streams of the seasons that were mended. */
export function repairNotice(seasons: readonly number[]): DocumentChange {
  return { kind: REPAIR, key: LATEST, body: JSON.stringify(seasons) };
}

/** Gives a chore. After a repair, damaged seasons may be loaded again, and loaded ones take in rows that they lacked. */
export function repairWatcher({ context: { store, loadedSeasons } }: Engine): () => Promise<void> {
  let seen = 0;
  return async () => {
    const notice = await store.documents.get(REPAIR, LATEST);
    if (!notice || notice.revision === seen) return;
    seen = notice.revision;
    loadedSeasons.forgetDamage();
    const loaded = (JSON.parse(notice.body as string) as number[]).flatMap(
      (stream) => loadedSeasons.peekPart(stream) ?? [],
    );
    await Promise.all(loaded.map((season) => catchUp(store.ledger, season)));
  };
}
