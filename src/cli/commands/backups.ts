import { open, stat } from "node:fs/promises";
import { sep } from "node:path";
import type { Readable } from "node:stream";
import { type Command, Option } from "commander";
import { addCommand, examplesText, type Run, show } from "../command.ts";
import { DEFAULT_DATA } from "../connection.ts";
import { number, optionOf, text, toggle } from "../fields.ts";
import { OWNER_ONLY, writeOutput } from "../terminal/output.ts";
import { counted, print, printable, tell } from "../terminal/terminal.ts";

export const BACKUP_ARGUMENT = "the file or folder that `rankledger backup` wrote; - for standard input";

interface BackupValues {
  readonly path: string;
  readonly full?: boolean;
  readonly erase_within_days?: number;
}

interface RestoreFlags {
  readonly data: string;
  readonly databaseUrl?: string;
  readonly point?: number;
}

export function addBackupCommands(program: Command): void {
  addCommand<BackupValues>(program, {
    usage: "backup <path>",
    summary: "Save everything to a file, or what is new to a folder, while the server runs",
    examples: ["backup backups/", "backup rankledger.backup", "backup - | gzip > rankledger.backup.gz"],
    fields: {
      path: text("path", "a file; a folder, which ends in / unless it exists; or - for standard output"),
      full: toggle("add a full point to the folder"),
      erase_within_days: number("delete the folder's points with an erased player's data after this many days"),
    },
    run: backUp,
  });
  const backups = program.command("backups").description("List and check backups, with no server");
  backups
    .command("list")
    .description("List the points of a folder")
    .argument("<folder>")
    .option("--json", "print JSON, for scripts")
    .action(async (folder: string, { json }: { json?: boolean }) => {
      const { listBackups } = await import("../../server/backups.ts");
      show({ isJson: json === true }, { points: await listBackups(folder) });
    });
  backups
    .command("check")
    .description("Read a backup through, and name what is missing, cut short or altered")
    .argument("<path>", BACKUP_ARGUMENT)
    .action(check);
  program
    .command("restore")
    .description("Load a backup into a new data folder or an empty PostgreSQL database")
    .argument("<path>", BACKUP_ARGUMENT)
    .addOption(new Option("--data <folder>", "the data folder to fill").env("RANKLEDGER_DATA").default(DEFAULT_DATA))
    .addOption(
      new Option("--database-url <url>", "the PostgreSQL database to fill instead").env("RANKLEDGER_DATABASE_URL"),
    )
    .addOption(optionOf("point", number("the folder's point to restore (the newest)")))
    .addHelpText(
      "after",
      examplesText([
        "restore backups/ --point 12",
        "restore rankledger.backup --database-url postgres://db/rankledger",
      ]),
    )
    .action(restore);
}

export async function isFolder(path: string): Promise<boolean> {
  if (path === "-") return false;
  return (
    path.endsWith("/") || path.endsWith(sep) || ((await stat(path).catch(() => undefined))?.isDirectory() ?? false)
  );
}

export async function inputOf(file: string): Promise<Readable> {
  return file === "-" ? process.stdin : (await open(file)).createReadStream();
}

async function backUp(run: Run<BackupValues>): Promise<void> {
  const { path, full, erase_within_days: eraseWithinDays } = run.values;
  if (!(await isFolder(path))) {
    if (eraseWithinDays !== undefined) throw new Error("--erase-within-days needs a folder; end its name with /");
    return writeOutput(run.client.bytes("backup"), path, OWNER_ONLY);
  }
  const { backUpToFolder } = await import("../../server/backups.ts");
  const result = await backUpToFolder(run.client, path, { full, eraseWithinDays });
  if (run.isJson) return show(run, result);
  for (const { point, kind, bytes } of result.added) print(`added point ${point}: ${kind}, ${counted(bytes, "byte")}`);
  if (result.deleted.length > 0) print(`deleted ${counted(result.deleted.length, "point")} from before an erasure`);
}

async function check(path: string): Promise<void> {
  if (await isFolder(path)) {
    const faults = await (await import("../../server/backups.ts")).checkBackups(path);
    for (const { file, problem } of faults) print(printable(`${file}: ${problem}`));
    if (faults.length > 0) throw new Error(`found ${counted(faults.length, "fault")} in ${path}`);
  } else await (await import("../../server/restore.ts")).checkBackup(await inputOf(path));
  tell("the backup is whole");
}

async function restore(path: string, { data, databaseUrl, point }: RestoreFlags): Promise<void> {
  const { restoreBackup, restoreFolder } = await import("../../server/restore.ts");
  const location = databaseUrl ? { url: databaseUrl } : { folder: data };
  const outcome = `into ${databaseUrl ? "the database" : data}; start it with \`rankledger serve\``;
  if (!(await isFolder(path))) {
    if (point !== undefined) throw new Error("--point needs a folder of backups");
    await restoreBackup(location, await inputOf(path));
    return tell(`restored ${outcome}`);
  }
  const restored = await restoreFolder(location, path, point);
  for (const warning of restored.warnings) tell(`warning: erasures may have been missed: ${warning}`);
  tell(`restored point ${restored.point} ${outcome}`);
  if (restored.toErase > 0) tell(`the server will first erase ${counted(restored.toErase, "player")} again`);
}
