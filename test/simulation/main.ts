// Runs seeds, one after the other in this process. See README.md.
import { parseArgs } from "node:util";
import { runSeed } from "./run.ts";
import { hasCopies } from "./world.ts";

const { values } = parseArgs({
  options: {
    from: { type: "string", default: "0" },
    seeds: { type: "string", default: "200" },
    copies: { type: "boolean" },
    trace: { type: "boolean" },
    bail: { type: "boolean" },
  },
});
const [from, seeds] = [Number(values.from), Number(values.seeds)];
if (!Number.isInteger(from + seeds) || seeds < 1) throw new Error("--from and --seeds take whole numbers");

const totals = new Map<string, number>();
let [passed, failed] = [0, 0];
for (let seed = from; seed < from + seeds && !(values.bail && failed > 0); seed++) {
  if (values.copies && !hasCopies(seed)) continue;
  const { failure, trace, counts, digest } = await runSeed(seed);
  for (const [what, count] of counts) totals.set(what, (totals.get(what) ?? 0) + count);
  if (values.trace) console.log(`${trace.join("\n")}\nseed ${seed} has the digest ${digest}`);
  if (failure) console.log(`seed ${seed} failed: ${failure}`);
  if (failure) failed++;
  else passed++;
  if ((passed + failed) % 500 === 0) console.error(`${passed} passed and ${failed} failed so far`);
}

const { user, system } = process.cpuUsage();
for (const what of [...totals.keys()].sort()) console.log(`${`${totals.get(what)}`.padStart(9)}  ${what}`);
console.log(
  `${passed} passed, ${failed} failed, ${Math.round((user + system) / 1000 / (passed + failed))} ms of CPU a seed`,
);
process.exitCode = failed > 0 ? 1 : 0;
