// Compiles C# with Mono's mcs, against a copy of the C# client.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT, run } from "./shell.ts";

export const CSHARP_PACKAGE = join(ROOT, "packages/csharp");

const LAUNCHER = join(ROOT, "test/csharp/Launcher.cs");

const sourcesIn = (folder: string) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(".cs"))
    .map((name) => join(folder, name));

/** Writes Rankledger.dll into `folder`. */
export function compileClient(folder: string, unityPackage = CSHARP_PACKAGE) {
  const flags = ["-langversion:7", "-warnaserror", "-target:library", "-r:System.Net.Http", "-out:Rankledger.dll"];
  return run(folder, ["mcs", ...flags, ...sourcesIn(join(unityPackage, "Runtime"))]);
}

/** Compiles a program beside the Rankledger.dll in `folder`, and gives the command that runs it. */
export async function compileProgram(folder: string, source: string) {
  await run(folder, [
    "mcs",
    "-r:System.Net.Http",
    "-r:Rankledger.dll",
    "-out:program.exe",
    "-main:Launcher",
    LAUNCHER,
    source,
  ]);
  return ["mono", "program.exe"];
}
