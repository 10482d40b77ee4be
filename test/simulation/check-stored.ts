// Holds what the database has at the end, sealed or not, against the rows as they were synced and the erasures since.
import { asBuffer, sha256 } from "../../src/store/ledger/row-format.ts";
import { RowReader } from "../../src/store/ledger/row-reader.ts";
import { streamRowsFrom } from "../../src/store/ledger/whole-rows.ts";
import { insist } from "./history.ts";
import type { World } from "./world.ts";

const hex = (bytes) => asBuffer(bytes).toString("hex");

export function checkStoredRows(world: World) {
  const { streams, connection } = world.disk;
  for (const [stream, synced] of streams) {
    const [stored] = connection.run(streamRowsFrom([[stream, 0]], Number.MAX_SAFE_INTEGER));
    // The stream of a season that lost the race to open is dropped, oldest row first.
    if (stored[0]?.[1] !== 0) continue;
    const digests = new Map(synced.map(({ first, digest }) => [first, hex(digest)]));
    for (const [i, row] of synced.entries()) {
      const { note } = new RowReader(stream, { ...row, parentHash: synced[i - 1]?.hash }).texts;
      if (note?.type === "erase") for (const [first, digest] of note.rows) digests.set(first, digest);
    }
    insist(stored.length === synced.length, `stream ${stream} has ${stored.length} of ${synced.length} rows`);
    for (const [i, [, first, , , , hash, , facts, personal]] of stored.entries()) {
      const name = `the row at record ${first} of stream ${stream}`;
      insist(hex(hash) === hex(synced[i].hash) && hex(facts) === hex(synced[i].facts), `${name} has changed`);
      insist(hex(sha256(personal as Uint8Array)) === digests.get(synced[i].first), `${name} has the wrong texts`);
    }
  }
}
