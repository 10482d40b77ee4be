import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Argument, Command, InvalidArgumentError, Option } from "commander";
import { WORKLOADS, type WorkloadName } from "./model/workloads.ts";
import { type Launch, MAIN, ROOT } from "./servers/rankledger.ts";

export interface Options extends Launch {
  readonly players: number;
  readonly boards: number;
  readonly workload: WorkloadName;
  readonly seconds: number;
  readonly sustainSeconds: number;
  readonly offerSeconds: number;
  readonly soakMinutes: number;
  readonly peers: boolean;
  readonly peerRuntime?: string;
  /** The folder of another build, which runs each scenario too. */
  readonly beside?: string;
  readonly out?: string;
}

const SUFFIXES: Record<string, number> = { "": 1, k: 1e3, m: 1e6 };

function count(lowest: number): (text: string) => number {
  return (text) => {
    const [, digits, suffix = ""] = /^(\d+)([km]?)$/i.exec(text) ?? [];
    const value = Number(digits) * SUFFIXES[suffix.toLowerCase()];
    if (value >= lowest) return value;
    throw new InvalidArgumentError(`It must be a whole number from ${lowest} up, and may end in k or m.`);
  };
}

function builtCheckout(folder: string): string {
  if (existsSync(resolve(folder, MAIN))) return resolve(folder);
  throw new InvalidArgumentError(`It has no ${MAIN}: name a checkout that has been built.`);
}

const gather = (flag: string, earlier: string[]): string[] => [...earlier, flag];

export function parseOptions(
  names: readonly string[],
  groups: Readonly<Record<string, readonly string[]>>,
): [picked: string[], Options] {
  const program = new Command("npm run bench --")
    .description("Time rankledger beside Redis. docs/benchmarks.md explains each scenario.")
    .addArgument(
      new Argument("[scenarios...]", "what to run").choices([...names, ...Object.keys(groups)]).default(["core"]),
    )
    .option(
      "--players <count>",
      "players on the board; scenarios with servers of their own may take fewer",
      count(2000),
      10_000_000,
    )
    .option("--boards <count>", "boards in the `many-boards` scenarios", count(20), 100_000)
    .addOption(
      new Option("--workload <name>", "ids, scores and ties").choices(Object.keys(WORKLOADS)).default("skewed"),
    )
    .option("--seconds <count>", "how long each side is measured", count(1), 3)
    .option("--sustain-seconds <count>", "the length of the `sustained` scenario", count(1), 600)
    .option("--offer-seconds <count>", "the length of the `visible` scenario", count(1), 180)
    .option("--soak-minutes <count>", "the length of the `soak` scenario", count(1), 20)
    .option("--runtime <path>", "the node or bun that runs the servers", process.execPath)
    .option("--peer-runtime <path>", "another one for the Fastify front")
    .option("--runtime-flag <flag>", "passed to rankledger's runtime, as in --runtime-flag=--cpu-prof", gather, [])
    .option("--serve-flag <flag>", "passed to `rankledger serve`, as in --serve-flag=--threads=2", gather, [])
    .option("--beside <folder>", "a built checkout that runs each scenario just before this one does", builtCheckout)
    .option("--no-peers", "leave out Redis and Fastify")
    .option("--out <file>", "merge each result into this JSON file as it comes")
    .parse();
  const picked = (program.processedArgs[0] as string[]).flatMap((name) => groups[name] ?? name);
  return [names.filter((name) => picked.includes(name)), { ...program.opts<Options>(), build: fileURLToPath(ROOT) }];
}
