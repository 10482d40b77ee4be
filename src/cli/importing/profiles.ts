import { Faults } from "../../files/importing/faults.ts";
import { readProfiles } from "../../files/profiles.ts";
import { type Run, show } from "../command.ts";
import { connect, RETRIES } from "../connection.ts";
import { tell } from "../terminal/terminal.ts";
import { type FileValues, openFile } from "./open-file.ts";

export async function importProfiles(run: Run<FileValues>): Promise<void> {
  const client = connect(run.connection, RETRIES.patient);
  const faults = new Faults();
  let [written, unit] = [0, "line"];
  for await (const block of readProfiles(await openFile(run.values))) {
    await client.putProfiles(block.profiles);
    written += block.profiles.length;
    unit = block.unit;
    for (const fault of block.faults) faults.add(fault);
  }
  for (const message of faults.messages(unit, written + faults.count)) tell(message);
  show(run, { written, rejected: faults.count });
  if (faults.count > 0) process.exitCode = 1;
}
