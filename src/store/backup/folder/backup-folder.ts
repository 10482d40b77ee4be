/**
 * A folder of backups. Each point is one file, which never changes. A chain is a full point and those that add to it.
 *
 *     000001.point   full      ┐ a chain
 *     000002.point   adds to 1 ┘
 *     000003.point   full
 *     points.json    each file's header and size
 *
 * A file gets its name only once it is whole and synced, and is listed after that. The list spares reading every header,
 * and shows when a file has gone missing. Files that it lacks are taken in by their headers.
 */
import { createReadStream } from "node:fs";
import { open, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { sha256 } from "../../ledger/row-format.ts";
import { damaged, readFrames } from "../backup-frames.ts";
import { type Frame, frameOf, framesOf, headerOf, type PointHeader, pointHeader } from "../contents.ts";

const LIST = "points.json";
const PARTIAL = "unfinished.partial";
const POINT_FILE = /^(\d{6,})\.point$/;
const OWNER_ONLY = 0o600;
const READ_BYTES = 2 ** 20;

const listedPoint = pointHeader.extend({ number: z.number(), bytes: z.number() });
const list = z.object({ points: z.array(listedPoint), sha256: z.string() });
export type Point = z.infer<typeof listedPoint>;

export interface Fault {
  readonly file: string;
  readonly problem: string;
}

export function fileOf(number: number): string {
  return `${`${number}`.padStart(6, "0")}.point`;
}

export class BackupFolder {
  readonly path: string;
  /** Oldest first. */
  points: readonly Point[] = [];
  /** What was found wrong in opening it. */
  readonly faults: Fault[] = [];
  /** The numbers of the files that were there when it was opened. */
  #files: number[] = [];

  private constructor(path: string) {
    this.path = path;
  }

  static async open(path: string): Promise<BackupFolder> {
    const folder = new BackupFolder(path);
    const numbers = (await readdir(path)).flatMap((name) => POINT_FILE.exec(name)?.[1] ?? []).map(Number);
    folder.#files = numbers.sort((a, b) => a - b);
    const note = (file: string, error: Error): [] => {
      folder.faults.push({ file, problem: problemOf(error) });
      return [];
    };
    const points: Point[] = await folder.#readList().catch((error) => (numbers.length > 0 ? note(LIST, error) : []));
    const lastListed = points.at(-1)?.number ?? 0;
    for (const number of numbers.filter((number) => number > lastListed))
      points.push(...(await folder.#describe(number).catch((error) => note(fileOf(number), error))));
    folder.points = points;
    return folder;
  }

  /** A point and those that it builds on, newest first. It ends early if one of those is not in the folder. */
  chainOf(point: Point): Point[] {
    const chain = [point];
    for (const earlier of this.points.toReversed()) if (earlier.id === chain.at(-1)?.parent) chain.push(earlier);
    return chain;
  }

  /** Whether all the files of a point's chain are there, at their sizes. It reads none of them. */
  async looksWhole(point: Point): Promise<boolean> {
    const chain = this.chainOf(point);
    const found = await Promise.all(chain.map(({ number }) => stat(this.#pathOf(number)).catch(() => undefined)));
    return chain.at(-1)?.parent === null && chain.every(({ bytes }, i) => bytes === found[i]?.size);
  }

  /** The frames that follow a point's header. An error names the file. */
  async *frames(point: Point): AsyncGenerator<Frame> {
    try {
      yield* this.#frames(point);
    } catch (cause) {
      throw new Error(`${this.#pathOf(point.number)}: ${problemOf(cause as Error)}`, { cause });
    }
  }

  /** Reads every file through. */
  async check(): Promise<Fault[]> {
    const faults = [...this.faults];
    const ids = new Set(this.points.map(({ id }) => id));
    for (const point of this.points) {
      const file = fileOf(point.number);
      if (point.parent !== null && !ids.has(point.parent))
        faults.push({ file, problem: "The point that it adds to is missing." });
      try {
        for await (const _ of this.#frames(point));
      } catch (error) {
        faults.push({ file, problem: problemOf(error as Error) });
      }
    }
    return faults;
  }

  /** Checks a point as it arrives, and keeps it if it is whole. The caller holds the folder's lock. */
  async add(chunks: AsyncIterable<Uint8Array>): Promise<Point> {
    const number = Math.max(this.#files.at(-1) ?? 0, this.points.at(-1)?.number ?? 0) + 1;
    let header: PointHeader | undefined;
    await this.#putFile(fileOf(number), async (partial) => {
      const file = await open(partial, "w", OWNER_ONLY);
      async function* saving(): AsyncGenerator<Uint8Array> {
        for await (const chunk of chunks) {
          await file.writeFile(chunk);
          yield chunk;
        }
      }
      try {
        for await (const payload of readFrames(saving())) header ??= headerOf(frameOf(payload));
        await file.sync();
      } finally {
        await file.close();
      }
    });
    const point = listedPoint.parse({ ...header, number, bytes: (await stat(this.#pathOf(number))).size });
    await this.#writeList([...this.points, point]);
    return point;
  }

  /** Deletes the points before this one, and any files that an interrupted deletion left. The caller holds the lock. */
  async deleteBefore(first: Point): Promise<void> {
    if (first !== this.points[0]) await this.#writeList(this.points.filter(({ number }) => number >= first.number));
    for (const name of await readdir(this.path))
      if (Number(POINT_FILE.exec(name)?.[1]) < first.number) await rm(join(this.path, name));
  }

  #pathOf(number: number): string {
    return join(this.path, fileOf(number));
  }

  #read(number: number): AsyncGenerator<Frame> {
    return framesOf(createReadStream(this.#pathOf(number), { highWaterMark: READ_BYTES }));
  }

  async *#frames(point: Point): AsyncGenerator<Frame> {
    let header: PointHeader | undefined;
    for await (const frame of this.#read(point.number)) {
      if (header) yield frame;
      header ??= headerOf(frame);
      if (header.id !== point.id) throw damaged("another point has taken this one's place");
    }
    if (!header) throw damaged("it is empty");
  }

  async #describe(number: number): Promise<[Point]> {
    const bytes = (await stat(this.#pathOf(number))).size;
    for await (const frame of this.#read(number)) return [listedPoint.parse({ ...headerOf(frame), number, bytes })];
    throw damaged("it is empty");
  }

  async #readList(): Promise<Point[]> {
    const stored = list.parse(JSON.parse(await readFile(join(this.path, LIST), "utf8")));
    if (stored.sha256 !== checksumOf(stored.points)) throw damaged("a checksum does not match");
    return stored.points;
  }

  async #writeList(points: readonly Point[]): Promise<void> {
    const text = JSON.stringify({ points, sha256: checksumOf(points) });
    await this.#putFile(LIST, (partial) => writeFile(partial, text, { mode: OWNER_ONLY, flush: true }));
    this.points = points;
  }

  async #putFile(name: string, write: (partial: string) => Promise<void>): Promise<void> {
    const partial = join(this.path, PARTIAL);
    try {
      await write(partial);
      await rename(partial, join(this.path, name));
    } finally {
      await rm(partial, { force: true });
    }
    // Windows cannot sync a folder.
    if (process.platform === "win32") return;
    const folder = await open(this.path);
    await folder.sync().finally(() => folder.close());
  }
}

function checksumOf(points: readonly Point[]): string {
  return sha256(Buffer.from(JSON.stringify(points))).toString("hex");
}

export function problemOf(error: NodeJS.ErrnoException): string {
  if (error instanceof SyntaxError || error instanceof z.ZodError) return damaged("it cannot be parsed").message;
  return error.code === "ENOENT" ? "The file is missing." : error.message;
}
