import type { Command } from "commander";
import { standingsLayout } from "../../files/formats/write-table.ts";
import { findShape } from "../board-lookup.ts";
import { addCommand } from "../command.ts";
import { connect, RETRIES } from "../connection.ts";
import { playDemo } from "../demo.ts";
import { type ExportValues, exportLines, OUTPUT } from "../export.ts";
import { choice, number, pairs, parseTime, repeated, required, SEGMENT, text, time, toggle } from "../fields.ts";
import type { ImportValues } from "../importing/import-values.ts";
import type { MirrorValues } from "../redis/run-mirror.ts";
import { interruption, tell } from "../terminal/terminal.ts";

const REDIS = text("url", "a Redis server, such as redis://localhost:6379/0");
const REDIS_KEY = text("key", "the sorted set in Redis");
export const FILE = {
  file: text("file", "CSV, TSV, JSON Lines, JSON or xlsx; - reads standard input"),
  encoding: text("name", "the text encoding, such as utf-16le or windows-1252 (by default, utf-8)"),
  sheet: text("name", "the sheet of a workbook, or the key of the rows in a JSON document"),
};

export function addTransferCommands(program: Command): void {
  addImport(program);
  addExport(program);
  addMirror(program);
  addDemo(program);
}

function addImport(program: Command): void {
  addCommand<ImportValues>(program, {
    usage: "import <board> [file]",
    summary: "Import results from a file or from Redis; running it again changes nothing",
    examples: [
      "import arena results.csv",
      "import marathon finishers.csv --dry-run",
      'import laps laps.xlsx --player Driver --score "Best lap" --timezone Europe/Rome',
      "import arena --redis redis://localhost:6379 --key scores --baseline now",
    ],
    fields: {
      board: text("board", "a board's name, or a season id"),
      ...FILE,
      create: toggle("make a missing board as the file suggests, even where that is a guess"),
      dryRun: toggle("show the columns read and the first ten places, and write nothing"),
      player: text("column", "the column of player ids"),
      name: text("column", "the column of names, which go to profiles"),
      unnamed: toggle("write no names to profiles"),
      score: repeated("column", "the column of scores; one for each column of the board"),
      time: text("column", "the column that says when each match ended"),
      undated: toggle("ignore any column that looks like a time"),
      event: text("column", "the column of event ids"),
      match: text("column", "the column of match ids"),
      scoreVersion: text("column", "the column of score versions"),
      segment: pairs("name=column", "the column of one of the board's segments"),
      metadata: repeated("column", "a column to keep as metadata"),
      timezone: text("zone", "the zone of times that have no offset (by default, UTC)"),
      dateOrder: choice(["dmy", "mdy"], "what 01/02/2027 means"),
      decimal: choice(["point", "comma"], "the decimal mark"),
      round: toggle("round scores to the board's decimals"),
      ignorePlaces: toggle("do not compare the ranking with the file's own places"),
      label: text("text", "keeps rows without event ids apart from the same rows under another label"),
      again: toggle("the file was imported before and has changed: add only the rows that differ"),
      baseline: {
        ...text("time", "set whole standings as of this time; with --redis, `now` is as each is read"),
        parse: (given) => (given === "now" ? given : parseTime(given)),
      },
      redis: REDIS,
      key: REDIS_KEY,
    },
    run: async (run) => (await import("../importing/run-import.ts")).runImport(run),
  });
}

function addExport(program: Command): void {
  addCommand<ExportValues & { version?: number; at?: string; revision?: number }>(program, {
    usage: "export <season>",
    summary: "Write out a season's standings, as they are or as they were",
    examples: ["export arena --output arena.csv", "export arena.1 --revision 1 --format jsonl | sha256sum"],
    fields: {
      ...OUTPUT,
      segment: SEGMENT,
      version: number("as of this version"),
      at: time("as of this time"),
      revision: number("this snapshot of a closed season"),
    },
    run(run) {
      const { season, segment, version, at, revision } = run.values;
      if (revision !== undefined && (version ?? at) !== undefined) {
        throw new Error("give only one of --version, --at and --revision");
      }
      const lines =
        revision === undefined
          ? run.client.bytes("exportSeason", { params: { season }, query: { segment, version, at } })
          : run.client.bytes("snapshotStandings", { params: { season, revision }, query: { segment } });
      return exportLines(run, lines, async () => standingsLayout(await findShape(run.client, season)));
    },
  });
}

function addMirror(program: Command): void {
  addCommand<MirrorValues>(program, {
    usage: "mirror <season>",
    summary: "Keep a Redis sorted set equal to a board, or compare the two",
    examples: [
      "mirror arena --redis redis://localhost:6379 --key scores",
      "mirror arena --redis redis://localhost:6379 --key scores --compare",
    ],
    fields: {
      redis: required(REDIS),
      key: required(REDIS_KEY),
      once: toggle("stop once the set has caught up"),
      replace: toggle("start from a fresh copy, whatever the key holds"),
      compare: toggle("write nothing; list the differences, and exit 1 if there are any"),
    },
    run: async (run) => (await import("../redis/run-mirror.ts")).runMirror(run),
  });
}

function addDemo(program: Command): void {
  addCommand<{ board?: string; players?: number; rate?: number }>(program, {
    usage: "demo [board]",
    summary: "Fill a public board with simulated players and keep them playing",
    examples: ["demo", "demo big --players 100000 --rate 2000"],
    fields: {
      board: text("board", "by default, demo"),
      players: number("how many players (500)"),
      rate: number("how many results a second (60)"),
    },
    async run({ values: { board = "demo", players, rate }, client, connection }) {
      if (players !== undefined && !(Number.isInteger(players) && players > 0)) {
        throw new Error("--players must be a whole number above 0");
      }
      await client.call("whoami");
      await playDemo(connect(connection, RETRIES.patient), interruption(), {
        board,
        players,
        eventsPerSecond: rate,
        onFilled: () => tell(`playing until Ctrl-C; in another terminal, try: rankledger watch ${board}`),
      });
    },
  });
}
