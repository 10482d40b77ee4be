// The reading side of threads.test.ts: it checks each version that it sees, until the last.
import { deepStrictEqual } from "node:assert";
import { parentPort, workerData } from "node:worker_threads";

// In version v, the players whose number is v modulo 4 post a new score. So any version's ranking can be worked out.
export function scoreAt(player, version) {
  const posted = version - ((version + 4 - (player % 4)) % 4);
  // Metadata comes and goes, which changes the way from a player's block to their older standings.
  const metadata = (player + posted) % 3 === 0 ? undefined : `${posted}`;
  return posted < 1 ? undefined : { score: (player * 31 + posted * 17) % 53, metadata };
}

async function readUntilDone({ channel, players, versions }) {
  const { connectReader } = await import("../../dist/server/channel/reader-channel.js");
  const { page, ranks } = await import("../../dist/index/query/queries.js");
  const reader = await connectReader(channel);
  const ids = Array.from({ length: players }, (_, player) => `p${`${player}`.padStart(3, "0")}`);
  const check = ({ view, version }) => {
    const rows = ids.flatMap((id, player) => (scoreAt(player, version) ? [{ id, ...scoreAt(player, version) }] : []));
    const expected = rows.map((row) => [
      1 + rows.filter((other) => other.score > row.score).length,
      row.id,
      row.score,
      row.metadata,
    ]);
    const shown = (entries) => entries.flatMap((e) => (e ? [[e.rank, e.playerId, e.score[0], e.metadata]] : []));
    // Several passes keep the reader inside one version while the writer makes more.
    for (let pass = 0; pass < 5; pass++) {
      deepStrictEqual(shown(ranks(view, ids)), expected);
      deepStrictEqual(
        shown(page(view, { offset: 0 }, players).entries),
        expected.toSorted((a, b) => a[0] - b[0]),
      );
    }
    return version;
  };
  await reader.read({ target: "arena" }, check);
  parentPort.postMessage("started");
  const seen = new Set();
  while (!seen.has(versions)) seen.add(await reader.read({ target: "arena" }, check));
  return seen.size;
}

if (workerData?.channel) parentPort.postMessage(await readUntilDone(workerData));
