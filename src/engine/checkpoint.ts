/**
 * A checkpoint is a season's players at one version, in the ledger's own row format and in rank order, which makes
 * loading them a run of appends. It names the ledger's heads by hash and each part by digest. It is always safe to delete.
 */
import type { Handle } from "../ranking/player-layout.ts";
import { SeasonView } from "../ranking/season-view.ts";
import type { Life } from "../rules/lifecycle.ts";
import type { LedgerRecord } from "../rules/record.ts";
import { emptyStanding, isListed, NEVER } from "../rules/standing.ts";
import { encodeFacts, encodePersonal } from "../store/row-encoder.ts";
import { asBuffer, HASH_BYTES, sameHash, sha256 } from "../store/row-format.ts";
import { Damage, RowReader } from "../store/row-reader.ts";
import type { Store } from "../store/store.ts";
import { pacer } from "./pacer.ts";
import type { Hold, Milestones, Partition, Season } from "./season.ts";
import { type Head, headAfter, manifestItem, NO_HEAD } from "./season-log.ts";

const PLAYERS_A_ROW = 2048;
const ROWS_A_PART = 16;
const NOBODY = emptyStanding();

interface Header {
  readonly version: number;
  readonly committedAt: number;
  readonly life: Life;
  readonly milestones: Milestones;
  readonly head: StoredHead;
  readonly partitions: readonly { head: StoredHead; newestEventAt: number | null; sanctions: number }[];
  /** For each part, its digest (base64). */
  readonly parts: string[];
}
type StoredHead = readonly [records: number, hash: string];

export async function writeCheckpoint(store: Store, season: Season): Promise<void> {
  const hold = season.hold();
  const { stream } = season.entry;
  const [key, records] = [season.head.records, season.records];
  const header: Header = {
    version: hold.version.number,
    committedAt: hold.version.committedAt,
    life: season.entry.life,
    milestones: { ...season.milestones },
    head: manifestItem(season.head),
    partitions: season.partitions.map(({ head, newestEventAt, sanctions }) => ({
      head: manifestItem(head),
      newestEventAt,
      sanctions,
    })),
    parts: [],
  };
  const overtaken = (): boolean => season.milestones.erased !== header.milestones.erased;
  try {
    for await (const part of encodeParts(hold)) {
      if (overtaken()) break;
      await store.checkpoints.putPart(stream, key, header.parts.length, part);
      header.parts.push(sha256(part).toString("base64"));
    }
    const text = Buffer.from(JSON.stringify(header));
    if (!overtaken()) await store.checkpoints.seal(stream, key, Buffer.concat([sha256(text), text]));
    season.checkpointed = overtaken() ? 0 : records;
  } finally {
    hold.release();
    // What was written holds the id of a player who has since been erased.
    if (overtaken()) await store.checkpoints.drop(stream);
  }
}

/** A part is rows, each as: the lengths of its facts and its personal part, then both. A row's `first` is its partition. */
async function* encodeParts(hold: Hold): AsyncGenerator<Buffer> {
  const { rules, entry } = hold.season;
  const commit = { stream: entry.stream, version: hold.version.number, committedAt: 0, newestEventAt: 0, sanctions: 0 };
  const pause = pacer();
  let pieces: Buffer[] = [];
  for (const partition of hold.season.partitions) {
    for (const players of restatePlayers(hold, partition)) {
      const [facts, personal] = [encodeFacts(rules, commit, partition.number, players, true), encodePersonal(players)];
      const lengths = Buffer.alloc(8);
      lengths.writeUInt32LE(facts.length, 0);
      lengths.writeUInt32LE(personal.length, 4);
      if (players.length > 0 && pieces.push(lengths, facts, personal) === ROWS_A_PART * 3) {
        yield Buffer.concat(pieces);
        pieces = [];
      }
      await pause();
    }
  }
  if (pieces.length > 0) yield Buffer.concat(pieces);
}

/** Each player as one record that restates them: the listed in order, then the rest. */
function* restatePlayers(hold: Hold, { index, number }: Partition): Generator<LedgerRecord[]> {
  const { layout } = index.shape;
  hold.view();
  const view = new SeasonView(index.shape, hold.version.addresses[number]);
  const [total, playerCount] = [view.total, view.playerCount];
  const restate = (player: Handle): LedgerRecord => {
    const cell = layout.cellAt(player, view.records);
    return {
      kind: "event",
      status: "applied",
      player: layout.number(player),
      previous: layout.stamp(cell) - 1,
      newPlayerId: layout.id(player),
      erased: layout.isErased(player),
      standIn: undefined,
      id: "",
      fingerprint: 0,
      writer: "",
      time: layout.newestTime(player),
      score: undefined,
      before: NOBODY,
      after: index.standingOf(cell),
      extras: undefined,
      adjustment: undefined,
    };
  };
  for (let from = 0; from < total; from += PLAYERS_A_ROW) {
    hold.view();
    yield view.handles(from, PLAYERS_A_ROW).map(restate);
  }
  for (let from = 0, left = playerCount - total; left > 0; from += PLAYERS_A_ROW) {
    hold.view();
    const players = Array.from({ length: Math.min(PLAYERS_A_ROW, playerCount - from) }, (_, i) =>
      view.handleOf(from + i),
    );
    const unlisted = players.filter((player) => !isListed(layout.flags(layout.cellAt(player, view.records))));
    left -= unlisted.length;
    yield unlisted.map(restate);
  }
}

/**
 * Fills an empty season from its newest checkpoint, if there is one at or before `upToVersion`. After a `Damage` the
 * season is part filled, and must be thrown away.
 */
export async function readCheckpoint(store: Store, season: Season, upToVersion: number): Promise<void> {
  const { stream } = season.entry;
  const sealed = await store.checkpoints.newest(stream);
  if (!sealed) return;
  const text = asBuffer(sealed.header).subarray(HASH_BYTES);
  if (!sameHash(sha256(text), sealed.header.subarray(0, HASH_BYTES))) throw new Damage("its header is damaged");
  const header = JSON.parse(text.toString()) as Header;
  if (header.version > upToVersion) return;

  season.head = await confirmedHead(store, stream, header.head);
  for (const partition of season.partitions) {
    const stored = header.partitions[partition.number];
    partition.head = await confirmedHead(store, partition.stream, stored.head);
    partition.newestEventAt = stored.newestEventAt ?? NEVER;
    partition.sanctions = stored.sanctions;
  }
  season.entry = { ...season.entry, life: header.life };
  Object.assign(season.milestones, header.milestones);

  const pause = pacer();
  for (const [number, digest] of header.parts.entries()) {
    const stored = await store.checkpoints.part(stream, sealed.records, number);
    if (!stored || sha256(stored).toString("base64") !== digest)
      throw new Damage(`part ${number} is missing or damaged`);
    const part = asBuffer(stored);
    for (let at = 0; at < part.length; ) {
      const factsEnd = at + 8 + part.readUInt32LE(at);
      const end = factsEnd + part.readUInt32LE(at + 4);
      const row = new RowReader({ facts: part.subarray(at + 8, factsEnd), personal: part.subarray(factsEnd, end) });
      season.partitions[row.first].index.restore(row.records());
      at = end;
      await pause();
    }
    season.publish(header.version, header.committedAt);
  }
  season.publish(header.version, header.committedAt);
  season.checkpointed = season.records;
}

async function confirmedHead(store: Store, stream: number, stored: StoredHead): Promise<Head> {
  const [row] = stored[0] === 0 ? [] : await store.ledger.rowsHolding(stream, [stored[0] - 1]);
  const head = row ? headAfter(row) : NO_HEAD;
  if (`${manifestItem(head)}` !== `${stored}`) throw new Damage("it belongs to another history than the ledger's");
  return head;
}
