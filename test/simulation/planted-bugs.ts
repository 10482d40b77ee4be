// Bugs that the simulation must catch. Each replaces the one place in a source file where its snippet stands.
export const PLANTED_BUGS: Record<string, [file: string, snippet: string, replacement: string]> = {
  "answers before the append is synced": [
    "engine/write/committer.ts",
    "const won = await this.#ledger.append(",
    "const won = group.map(() => true); void this.#ledger.append(",
  ],
  "takes an uncertain append for a success": [
    "engine/write/committer.ts",
    "waiting.reject(error)",
    "waiting.resolve(true)",
  ],
  "ignores the parent fence": ["engine/write/committer.ts", "waiting.resolve(won[i])", "waiting.resolve(true)"],
  "skips the duplicate table": [
    "engine/decide/decide-events.ts",
    "this.#check.duplicates.find(fingerprint)",
    "undefined",
  ],
  "skips the history check": ["engine/decide/decide-events.ts", "if (!mayBeForgotten && !isTraced)", "if (true)"],
  "a batch shifts an event's metadata": [
    "engine/write/event-batch.ts",
    "text.slice(end - length, end)",
    "text.slice(end - length - 1, end - 1)",
  ],
  "a batch stores another event's extras": ["engine/write/event-batch.ts", "start = end + SEPARATOR.length;", ""],
  "a partition gets another's events": [
    "engine/write/event-batch.ts",
    "indexes.map((i) => this.#order[this.#start + i])",
    "indexes.map((_, i) => this.#order[this.#start + i])",
  ],
  "requests that end together swap answers": [
    "server/channel/write-receiver.ts",
    "this.#answered.push(request)",
    "this.#answered.unshift(request)",
  ],
  "the queue keeps an answered request's place": ["engine/write/write-queue.ts", "this.waiting -= count;", ""],
  "a dry run is recorded": ["engine/write/commit-attempt.ts", "work.dryRun === true ||", ""],
  "half an atomic batch is recorded": ["engine/write/commit-attempt.ts", "work.atomic === true &&", "false &&"],
  "frees memory before readers acknowledge": ["engine/publish/publisher.ts", "reader.acknowledged()", "Infinity"],
  "freezes past a racing write": ["features/closing/snapshots.ts", "Math.max(changed, adjusted) > horizon", "false"],
  "approves past an adjustment": ["features/closing/snapshots.ts", "snapshot === currentSnapshot(season)", "true"],
  "approves past a wide ban": ["features/closing/snapshots.ts", "documents: [...documents, ...noNewBan]", "documents"],
  "a ban stops at a frozen season": ["engine/decide/decide-bans.ts", "untilApproved: true,", ""],
  "an id is spent in one season only": [
    "engine/write/adjustment-ids.ts",
    "streams.get(indexKeys[i]) ?? season.stream",
    "season.stream",
  ],
  "counts results after the freeze": [
    "engine/decide/decide-events.ts",
    "isFrozen(entry.life) || draft.now",
    "draft.now",
  ],
  "checkpoints omit unlisted players": ["engine/ledger/checkpoint.ts", "left = playerCount - total", "left = 0"],
  "a manifest drops a partition's head": [
    "engine/write/commit.ts",
    "=> later(head, heads.get(number)));",
    "=> heads.get(number) ?? { records: 0 });",
  ],
  "no tombstone on erasure": ["engine/players.ts", "time <= this.#latestErasure", "false"],
  "no grace after an outage": ["rules/seasons/lifecycle.ts", "Math.max(end, servingSince)", "end"],
  "a cutoff leaves out a recorded event": ["rules/seasons/closing.ts", "cutoff <= newestEventAt", "false"],
  "ties go to the latest across partitions": [
    "index/query/season-view.ts",
    "a.reachedAt - b.reachedAt",
    "b.reachedAt - a.reachedAt",
  ],
  "an equal score moves the time it was reached": [
    "rules/scores/fold.ts",
    'if (comparison === 0) return keepOne("first"',
    'if (comparison === 0) return keepOne("last"',
  ],
  "a newcomer escapes a wide ban": ["engine/decide/decide-events.ts", "inheritBans(draft, player, this.#reads)", "{}"],
  "a forwarded write is answered before it shows": [
    "cluster/peers/forwarder.ts",
    "if (done === HERE) return receiver.write(",
    "if (done !== HERE) return decodeOutcomes(done.value); return receiver.write(",
  ],
};
