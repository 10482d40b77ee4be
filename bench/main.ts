import { constants } from "node:os";
import { parseOptions } from "./command-line.ts";
import type { Options } from "./options.ts";
import { KEPT_RESULTS, readRows, saveRow } from "./report/results.ts";
import type { Finding } from "./report/row.ts";
import { tables } from "./report/table.ts";
import { terminalText } from "./report/wording.ts";
import { SCENARIOS } from "./scenarios/index.ts";
import { Sandbox } from "./servers/sandbox.ts";
import { buildName, settingOf } from "./setting.ts";
import { ManyBoards } from "./sides/many-boards.ts";
import { type Stage, setStage } from "./stage.ts";

/** Runs scenarios on one build, and keeps the servers that they share. */
class Runner {
  readonly shared = new Sandbox();
  readonly #options: Options;
  #stage: Promise<Stage> | undefined;
  #manyBoards: Promise<ManyBoards> | undefined;

  constructor(options: Options) {
    this.#options = options;
  }

  /** A failure fails the run, but the other scenarios go on: the servers took long to fill. */
  async run(name: string, report: (finding: Finding) => void): Promise<void> {
    const [options, sandbox] = [this.#options, new Sandbox()];
    const stage = (): Promise<Stage> => (this.#stage ??= setStage(this.shared, options));
    const manyBoards = (): Promise<ManyBoards> => (this.#manyBoards ??= ManyBoards.start(this.shared, options));
    try {
      const [scenario] = SCENARIOS[name];
      for await (const finding of scenario({ options, sandbox, stage, manyBoards })) report(finding);
    } catch (error) {
      const crashes = [...this.shared.crashes, ...sandbox.crashes].map(({ message }) => message);
      console.error(`${name} FAILED on the build in ${options.build}:`, error, ...crashes);
      process.exitCode = 1;
    } finally {
      await sandbox.close();
    }
  }
}

const [picked, options] = parseOptions();
if (options.results) {
  await new Promise((written) => process.stdout.write(`${tables(readRows(KEPT_RESULTS))}\n`, written));
  process.exit();
}
const setting = settingOf(options);
const ours = new Runner(options);
const other = options.beside && {
  name: buildName(options.beside),
  runner: new Runner({ ...options, build: options.beside, peers: false }),
};

process.on("exit", Sandbox.abandonAll);
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  process.on(signal, () => process.exit(128 + constants.signals[signal]));
}

console.error(`${setting.runtime}, ${setting.machine}; latencies are p50 / p99 / p99.9`);
for (const name of picked) {
  const others = new Map<string, Finding["otherBuild"]>();
  if (other) {
    await other.runner.run(name, ({ name, value, perSecond, latencyMs }) =>
      others.set(name, { name: other.name, value, perSecond, latencyMs }),
    );
  }
  await ours.run(name, (found) => {
    const finding = { ...found, otherBuild: others.get(found.name) };
    console.log(terminalText(finding));
    if (options.out) saveRow(options.out, { ...setting, ...finding, measuredAt: new Date().toISOString() });
  });
}
await ours.shared.close();
if (other) await other.runner.shared.close();
process.exit();
