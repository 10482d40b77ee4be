// Faults that hit a whole node or the whole world. Those of single calls are in database.ts and network.ts.
import type { Machine, World } from "./world.ts";

const HOUR = 3_600_000;

/** Now and then longer than a lease lasts. */
const spell = (world: World) => world.next(world.pick(200, 200, 1000, 4000));

const MISHAPS: Record<string, (world: World, machine: Machine) => void> = {
  crash: (world, machine) => world.crash(machine, spell(world)),
  "crash in mid-write"(world, machine) {
    const { life } = machine;
    life.beforeNextWrite = () =>
      world.scheduler.after(world.latency() * world.next(6), world.scheduler.outside, () => {
        if (life.alive) world.crash(machine, spell(world));
      });
  },
  outage(world) {
    const downMs = spell(world);
    for (const machine of world.machines) world.crash(machine, downMs + world.next(100));
  },
  "orderly restart"(world, machine) {
    const { life } = machine;
    world.scheduler.after(0, life, () => life.ready && life.stop().then(() => world.crash(machine)));
  },
  "node stands still"(world, { life }) {
    life.pausedUntil = world.scheduler.now + spell(world);
  },
  "cut off from the database"(world, machine) {
    machine.databaseCutUntil = world.scheduler.now + spell(world);
  },
  "cut off from the other nodes"(world, { name }) {
    world.network.cutUntil.set(name, world.scheduler.now + spell(world));
  },
  "one clock jumps"(world, { life }) {
    life.skewMs = world.someSkew();
  },
  "all clocks jump"(world) {
    world.scheduler.epoch += world.pick(1000, 61_000, 24 * HOUR);
  },
};

/** Each run has its own few kinds, since with all of them at once none would get far. */
export async function causeMishaps(world: World, until: number) {
  const { scheduler } = world;
  const kinds = Object.keys(MISHAPS).filter(() => world.next(2));
  const gapMs = world.pick(400, 1000, 2000);
  for (await scheduler.sleep(world.next(gapMs)); scheduler.now < until; await scheduler.sleep(world.next(gapMs))) {
    const [kind, machine] = [world.pick(...kinds), world.pick(...world.machines)];
    if (!kind) return;
    world.count(kind);
    world.note(`  at ${machine.name}`);
    MISHAPS[kind](world, machine);
  }
}

export function heal(world: World) {
  world.note("the faults end");
  world.faultRate = 0;
  world.network.cutUntil.clear();
  for (const machine of world.machines) {
    machine.databaseCutUntil = 0;
    machine.life.beforeNextWrite = undefined;
  }
}
