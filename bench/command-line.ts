import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Argument, Command, InvalidArgumentError, Option } from "commander";
import { describeWorkloads, WORKLOADS } from "./model/workloads.ts";
import type { Options } from "./options.ts";
import { describeScenarios, GROUPS, SCENARIOS } from "./scenarios/index.ts";
import { MAIN, ROOT } from "./servers/rankledger.ts";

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

export function parseOptions(): [picked: string[], Options] {
  const names = Object.keys(SCENARIOS);
  const program = new Command("npm run bench --")
    .description("Time rankledger beside Redis. docs/benchmarks.md gives the method.")
    .addArgument(
      new Argument("[scenarios...]", "the scenarios and groups to run, as listed below")
        .choices([...names, ...Object.keys(GROUPS)])
        .default(["core"]),
    )
    .option(
      "--players <count>",
      "players on the board; scenarios with servers of their own may take fewer",
      count(2000),
      10_000_000,
    )
    .option("--boards <count>", "boards in the `many-boards` scenarios", count(20), 100_000)
    .option("--nodes <count>", "nodes in the `copies` scenario", count(3), 8)
    .option("--aged-boards <count>", "daily, weekly and all-time boards in `ageing`, of each", count(1), 20)
    .option("--aged-days <count>", "how long `ageing` lets them be played", count(1), 1095)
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
    .option("--out <file>", "merge each result into this JSON Lines file as it comes")
    .option("--results", "print every published result, with its build and command, and run nothing")
    .addHelpText("after", `\n${describeScenarios()}\n\n${describeWorkloads()}`)
    .parse();
  const picked = (program.processedArgs[0] as string[]).flatMap((name) => GROUPS[name] ?? name);
  return [names.filter((name) => picked.includes(name)), { ...program.opts<Options>(), build: fileURLToPath(ROOT) }];
}
