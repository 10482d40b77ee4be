// Replays one season's ledger through the naive model, and holds every record and every sighting against it.
// The ledger gives the order of the commands and the moment of each decision. What they mean is the model's to say.
import { isDeepStrictEqual } from "node:util";
import { partitionStream, type SeasonCommit } from "../../src/engine/ledger/season-log.ts";
import { type LedgerRecord, scoreAfter } from "../../src/rules/scores/record.ts";
import type { SeasonEntry } from "../../src/rules/seasons/lifecycle.ts";
import { isErased, SeasonModel } from "../support/model.ts";
import { checkFrozenTeams, checkGroups } from "./check-groups.ts";
import { LeagueCheck } from "./check-league.ts";
import { checkArrival, checkFrozenWindow, takeExpiry } from "./check-window.ts";
import type { SyncedRow } from "./database.ts";
import { type Board, commandKey, type History, insist, type Sighting } from "./history.ts";
import type { World } from "./world.ts";

/** A command in the ledger, with the answer that the model gives it. */
export type Recorded = {
  key: string;
  command: any;
  playerId: string;
  inheritedFrom?: string;
  result: { status: string; season_id: string; leaderboard_version: number; score: unknown };
  /** Whether the model has the player banned, just after it. */
  banned: boolean;
  syncedAt: number;
  erased?: true;
};

export class SeasonCheck {
  readonly entry: SeasonEntry;
  readonly board: Board;
  readonly league: LeagueCheck | undefined;
  readonly recorded: Recorded[] = [];
  /** By revision, from 1: its version, every hash that it has had, the model's entries, and when its approval was synced. */
  readonly snapshots: { version: number; hashes: string[]; entries: any[]; approvedAt?: number }[] = [];
  end: number;
  /** When its first approval was synced. */
  approvedAt: number | undefined;
  readonly #world: World;
  readonly #history: History;
  readonly #model: SeasonModel;
  /** By partition and player number. */
  readonly #playerIds = new Map<string, string>();
  readonly #earlierEnds: { end: number; until: number }[] = [];
  /** By version, for those that were frozen. */
  readonly #frozenEntries = new Map<number, any[]>();
  #graceSeconds: number;

  constructor(world: World, history: History, entry: SeasonEntry) {
    this.entry = entry;
    this.board = history.boards.find(({ name }) => entry.seasonId.startsWith(`${name}.`))!;
    this.end = entry.endsAt ?? Infinity;
    this.#world = world;
    this.#history = history;
    this.#model = new SeasonModel(this.board.settings);
    this.league = entry.rules.league && new LeagueCheck(world, entry, this.#model);
    this.#graceSeconds = this.board.settings.grace_seconds;
  }

  get frozen() {
    return this.snapshots.length > 0;
  }

  holds(time: number) {
    return time >= (this.entry.startsAt ?? -Infinity) && time < this.end;
  }

  /** Whether it has held a time ever since a moment. A later cutoff makes it hold more. */
  heldSince(time: number, since: number) {
    return this.holds(time) && this.#earlierEnds.every(({ end, until }) => until < since || time < end);
  }

  replay(commits: SeasonCommit[]) {
    const { seasonId, stream } = this.entry;
    // Moving a cutoff replaces the empty season after it with another of the same id.
    const mayBeOfReplaced = ({ total, at }: Sighting) => total === 0 && at <= (this.board.cutoffMovedAt ?? -1) + 5000;
    const sightings = this.#history.sightings.filter(
      (sighting) => sighting.seasonId === seasonId && !mayBeOfReplaced(sighting),
    );
    const look = (version: number, syncedAt: number) => {
      this.league?.endVersion(version, commits);
      checkFrozenTeams(this.#world, this.#model, version, commits);
      checkFrozenWindow(this.#world, this.#model, version, commits);
      if (commits.some(({ main: { note } }) => note?.type === "freeze" && note.version === version))
        this.#frozenEntries.set(version, (this.league?.model ?? this.#model).entries());
      for (const sighting of sightings.filter((one) => one.version === version)) this.#compare(sighting, syncedAt);
    };
    look(0, 0);
    for (const { main, batches } of commits) {
      const row = this.#rowAt(stream, main.first);
      this.league?.takeNote(main.note);
      for (const { partition, commit } of batches) {
        const decided = this.#rowAt(partitionStream(this.entry, partition), commit.first);
        for (const record of commit.records) this.#take(record, partition, decided, main.version, row.syncedAt);
      }
      if (main.note) this.#takeNote(main.note, row);
      look(main.version, row.syncedAt);
    }
    const unwritten = sightings.find(({ version }) => version > commits.length);
    insist(!unwritten, "a version was seen that the ledger lacks", unwritten);
  }

  #rowAt(stream: number, first: number) {
    return this.#world.disk.streams.get(stream)!.find((row) => row.first === first)!;
  }

  #take(record: LedgerRecord, partition: number, decided: SyncedRow, version: number, syncedAt: number) {
    const number = `${partition} ${record.player}`;
    if (record.newPlayerId !== undefined) {
      insist(![...this.#playerIds.values()].includes(record.newPlayerId), "a player joined a season twice", record);
      this.#playerIds.set(number, record.newPlayerId);
    }
    const playerId = this.#playerIds.get(number)!;
    if (record.kind === "erasure") {
      if (this.#playerIds.delete(number)) this.#erase(playerId);
      return;
    }
    if (record.kind === "placement") return this.league!.takeRecord(record, playerId);
    if (record.adjustment?.kind === "expire") {
      this.#holdAgainst(
        takeExpiry(this.#world, this.#model, record, playerId, decided.committedAt),
        record,
        playerId,
        version,
      );
      return;
    }
    const { inheritedFrom } = record.adjustment ?? {};
    const named = record.kind === "event" ? { player_id: playerId, event_id: record.id } : { adjustment_id: record.id };
    const key = commandKey(inheritedFrom?.split(".")[0] ?? this.board.name, named);
    const command = this.#history.sent.get(key)?.find((sent) => `${sent.score}` === `${record.score}`);
    insist(command && (command.player_id ?? playerId) === playerId, "nobody sent this record", key, record);

    const answer = command.kind ? this.#adjust(command, record, playerId) : this.#submit(command, record, decided);
    this.#holdAgainst(answer, record, playerId, version);
    const result = { ...answer, season_id: this.entry.seasonId, leaderboard_version: version };
    const { banned } = this.#model.standing(playerId);
    this.recorded.push({ key, command, playerId, inheritedFrom, result, banned, syncedAt });
    this.#world.count(inheritedFrom ? "wide ban copied" : `recorded as ${record.status}`);
  }

  #holdAgainst(answer, record: LedgerRecord, playerId: string, version: number) {
    const same = answer.status === record.status && `${answer.score}` === `${scoreAfter(record) ?? null}`;
    insist(same, `version ${version} of ${this.entry.seasonId} differs from the model`, playerId, answer, record);
    this.league?.takeRecord(record, playerId);
  }

  #submit(event, { status, time }: LedgerRecord, decided: SyncedRow) {
    checkArrival(this.#model, { status, time }, Math.min(decided.committedAt, this.end));
    const { seasonId } = this.entry;
    insist(this.holds(Date.parse(event.completed_at)), `an event is outside ${seasonId}`, event);
    if (this.frozen) insist(status === "late", `an event counted after ${seasonId} was frozen`, event);
    else if (status === "late") this.#insistGraceEnded(decided, `an event was late in ${seasonId}`);
    return this.#model.submit(event, { late: status === "late" });
  }

  /** A copy of a wide ban keeps its id, so the model knows it by its season as well. */
  #adjust(command, { adjustment, time }: any, player_id: string) {
    const adjustment_id = `${adjustment.inheritedFrom} ${command.adjustment_id}`;
    const target_id = command.target_id && `${adjustment.targetFrom} ${command.target_id}`;
    return this.#model.adjust({ ...command, adjustment_id, target_id, player_id }, time);
  }

  #erase(playerId: string) {
    insist(this.#history.erasures.has(playerId), `nobody asked for ${playerId} to be erased`);
    (this.league?.model ?? this.#model).erase(playerId, { frozen: this.frozen });
    for (const recorded of this.recorded) if (recorded.playerId === playerId) recorded.erased = true;
  }

  #takeNote(note, row: SyncedRow) {
    const { seasonId } = this.entry;
    const since = (version) => this.recorded.filter(({ result }) => result.leaderboard_version > version);
    if (note.type === "close") {
      this.#earlierEnds.push({ end: this.end, until: row.syncedAt });
      [this.end, this.#graceSeconds] = [note.cutoff, note.graceSeconds];
      const outside = this.recorded.find(({ command }) => Date.parse(command.completed_at) >= note.cutoff);
      insist(!outside, `the cutoff of ${seasonId} leaves out a recorded event`, outside);
    } else if (note.type === "freeze") {
      if (!this.frozen) this.#insistGraceEnded(row, `${seasonId} froze`);
      const missed = since(note.version).find(({ command, result }) => !command.kind && result.status === "applied");
      insist(!missed, `a snapshot of ${seasonId} misses a result that counted`, missed);
      this.snapshots.push({
        version: note.version,
        hashes: [note.sha256],
        entries: this.#frozenEntries.get(note.version)!,
      });
      this.#world.count("snapshot");
    } else if (note.type === "approve") {
      this.approvedAt ??= row.syncedAt;
      this.snapshots[note.revision - 1].approvedAt ??= row.syncedAt;
      const missed = since(this.snapshots[note.revision - 1].version).find(({ command }) => command.kind);
      insist(!missed, `an approved snapshot of ${seasonId} misses an adjustment`, missed);
    } else if (note.type === "rehash") {
      const erased = this.recorded.some((recorded) => recorded.erased);
      insist(erased, `a snapshot of ${seasonId} got a new hash without an erasure`);
      for (const { revision, sha256 } of note.snapshots) this.snapshots[revision - 1].hashes.push(sha256);
    }
  }

  /** After an outage, the grace of a season that was open runs from when the service came back. */
  #insistGraceEnded({ committedAt, writer }: SyncedRow, what: string) {
    const slackMs = 2 * this.#world.maxSkewMs;
    const interrupted = this.entry.openedAt < Math.min(writer.servingSince - slackMs, this.end);
    const graceEnd = Math.max(this.end, interrupted ? writer.servingSince : 0) + this.#graceSeconds * 1000;
    insist(committedAt + slackMs >= graceEnd, `${what} ${graceEnd - committedAt} ms before its grace ended`);
  }

  /** The model lists each player once, in order, with the rank that the tie rule gives, and only whole versions. */
  #compare(sighting: Sighting, syncedAt: number) {
    const { how, seasonId, version, segment, total, runs, lookups, at } = sighting;
    const where = `${how} of ${seasonId} at version ${version}`;
    insist(syncedAt <= at, `${where} came before that was synced`);
    if (sighting.groups) checkGroups(this.#world, this.#model, sighting.groups, where);
    // Downloads have no score versions, so no sighting keeps them.
    const expected = (this.league?.model ?? this.#model)
      .entries(segment)
      .map(({ score_version: _, ...entry }) => entry);
    // An erasure also hides the player in the versions before it.
    const mayBeHidden = (id) => isErased(id) || (this.#history.erasures.get(id) ?? Infinity) <= at;
    const matches = (seen, entry) => {
      if (!entry || seen?.player_id !== null) return isDeepStrictEqual(seen, entry);
      const { metadata: _, ...anonymous } = entry;
      return mayBeHidden(entry.player_id) && isDeepStrictEqual(seen, { ...anonymous, player_id: null });
    };
    insist(total === expected.length, `${where} counts ${total} players`, expected);
    for (const { offset, limit, entries } of runs) {
      const run = expected.slice(offset, offset + limit);
      const same = entries.length === run.length && entries.every((seen, i) => matches(seen, run[i]));
      insist(same, `${where} differs from the model`, entries, run);
    }
    for (const [id, seen] of lookups) {
      const entry = expected.find(({ player_id }) => player_id === id);
      insist(matches(seen, entry) || (!seen && mayBeHidden(id)), `${where} ranks ${id} wrongly`, seen, entry);
    }
    if (expected[100] && `${expected[99].score}` === `${expected[100].score}`) this.#world.count("tie at 100th place");
  }
}
