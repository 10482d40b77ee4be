import { constants } from "node:os";
import { parseOptions } from "./options.ts";
import { saveRow } from "./report/results.ts";
import { terminalText } from "./report/wording.ts";
import { GROUPS, SCENARIOS } from "./scenarios/index.ts";
import { Sandbox } from "./servers/sandbox.ts";
import { settingOf } from "./setting.ts";
import { type Stage, setStage } from "./stage.ts";

const [picked, options] = parseOptions(Object.keys(SCENARIOS), GROUPS);
const setting = settingOf(options);
const shared = new Sandbox();
let filling: Promise<Stage> | undefined;

function stage(): Promise<Stage> {
  filling ??= setStage(shared, options);
  return filling;
}

/** A failure fails the run, but the other scenarios go on: the servers took long to fill. */
async function run(name: string): Promise<void> {
  const sandbox = new Sandbox();
  try {
    for await (const finding of SCENARIOS[name]({ options, sandbox, stage })) {
      console.log(terminalText(finding));
      if (options.out) saveRow(options.out, { ...setting, ...finding });
    }
  } catch (error) {
    console.error(`${name} FAILED:`, error, ...[...shared.crashes, ...sandbox.crashes].map(({ message }) => message));
    process.exitCode = 1;
  } finally {
    await sandbox.close();
  }
}

process.on("exit", Sandbox.abandonAll);
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  process.on(signal, () => process.exit(128 + constants.signals[signal]));
}

console.error(`${setting.workload} workload, ${setting.runtime}, ${setting.machine}; latencies are p50 / p99 / p99.9`);
for (const name of picked) await run(name);
await shared.close();
process.exit();
