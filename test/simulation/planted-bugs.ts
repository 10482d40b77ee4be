// Bugs that the simulation must catch. Each replaces the one place in a source file where its snippet stands.
export const PLANTED_BUGS: Record<string, [file: string, snippet: string, replacement: string]> = {
  "answers before the append is synced": [
    "engine/committer.ts",
    "const won = await this.#ledger.append(",
    "const won = group.map(() => true); void this.#ledger.append(",
  ],
  "takes an uncertain append for a success": ["engine/committer.ts", "waiting.reject(error)", "waiting.resolve(true)"],
  "ignores the parent fence": ["engine/committer.ts", "waiting.resolve(won[i])", "waiting.resolve(true)"],
  "skips the duplicate table": ["engine/decide-events.ts", "this.#memory.duplicates.find(fingerprint)", "undefined"],
  "skips the history check": ["engine/decide-events.ts", "if (!mayBeForgotten)", "if (true)"],
  "frees memory before readers acknowledge": ["engine/publisher.ts", "reader.acknowledged()", "Infinity"],
  "freezes past a racing write": ["jobs/snapshots.ts", "Math.max(changed, adjusted) > horizon", "false"],
  "approves past an adjustment": ["jobs/snapshots.ts", "snapshot === currentSnapshot(season)", "true"],
  "approves past a wide ban": ["jobs/snapshots.ts", "documents: [...documents, ...noNewBan]", "documents"],
  "a ban stops at a frozen season": ["engine/decide-sanctions.ts", "untilApproved: true,", ""],
  "an id is spent in one season only": [
    "engine/adjustment-ids.ts",
    "streams.get(tags[i]) ?? season.stream",
    "season.stream",
  ],
  "counts results after the freeze": ["engine/decide-events.ts", "isFrozen(entry.life) || draft.now", "draft.now"],
  "checkpoints omit unlisted players": ["engine/checkpoint.ts", "left = playerCount - total", "left = 0"],
  "a manifest drops a partition's head": [
    "engine/commit.ts",
    "=> later(head, heads.get(number)));",
    "=> heads.get(number) ?? { records: 0 });",
  ],
  "no tombstone on erasure": ["engine/players.ts", "time <= this.#latestErasure", "false"],
  "no grace after an outage": ["rules/lifecycle.ts", "Math.max(end, servingSince)", "end"],
  "a cutoff leaves out a recorded event": ["rules/closing.ts", "cutoff <= newestEventAt", "false"],
  "ties go to the latest across partitions": [
    "ranking/season-view.ts",
    "a.reachedAt - b.reachedAt",
    "b.reachedAt - a.reachedAt",
  ],
  "an equal score moves the time it was reached": [
    "rules/fold.ts",
    'if (comparison === 0) return keepOne("first"',
    'if (comparison === 0) return keepOne("last"',
  ],
  "a newcomer escapes a wide ban": ["engine/decide-events.ts", "inheritSanctions(draft, player, this.#case)", "{}"],
  "a forwarded write is answered before it shows": [
    "cluster/forwarder.ts",
    "if (done === HERE) return receiver.write(",
    "if (done !== HERE) return lengthen(done.value); return receiver.write(",
  ],
};
