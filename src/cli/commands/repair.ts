import { type Command, Option } from "commander";
import { examplesText } from "../command.ts";
import { DEFAULT_DATA } from "../connection.ts";
import { counted, print, printable, tell } from "../terminal/terminal.ts";
import { BACKUP_ARGUMENT, inputOf, isFolder } from "./backups.ts";

interface RepairFlags {
  readonly data: string;
  readonly databaseUrl?: string;
  readonly dryRun?: boolean;
}

export function addRepairCommand(program: Command): void {
  program
    .command("repair")
    .description("Mend damaged or missing ledger rows from a backup, while the server runs or not")
    .argument("<path>", BACKUP_ARGUMENT)
    .addOption(new Option("--data <folder>", "the data folder to mend").env("RANKLEDGER_DATA").default(DEFAULT_DATA))
    .addOption(
      new Option("--database-url <url>", "the PostgreSQL database to mend instead").env("RANKLEDGER_DATABASE_URL"),
    )
    .option("--dry-run", "say what would be mended, and change nothing")
    .addHelpText("after", examplesText(["repair rankledger.backup --dry-run", "repair rankledger.backup"]))
    .action(repair);
}

async function repair(path: string, { data, databaseUrl, dryRun = false }: RepairFlags): Promise<void> {
  const { repairFromBackup, repairFromFolder } = await import("../../server/repair.ts");
  const location = databaseUrl ? { url: databaseUrl } : { folder: data };
  const { seasons, findings } = (await isFolder(path))
    ? await repairFromFolder(location, path, dryRun)
    : await repairFromBackup(location, await inputOf(path), dryRun);
  const [yes, no] = [dryRun ? "would mend" : "mended", "could not mend"];
  for (const { seasonId, stream, mended, what } of findings)
    print(printable(`${mended ? yes : no} ${seasonId}, stream ${stream}: ${what}`));
  const left = findings.filter(({ mended }) => !mended).length;
  const outcome = findings.length === 0 ? "found no damage" : `${yes} ${findings.length - left}, ${no} ${left}`;
  tell(`checked ${counted(seasons, "season")}: ${outcome}`);
  if (left > 0) process.exitCode = 1;
}
