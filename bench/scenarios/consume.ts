import { setTimeout } from "node:timers/promises";
import { secondsFor, until } from "../load/clock.ts";
import { metered, summary, untilIdle } from "../load/compare.ts";
import { LOOPBACK } from "../load/connection.ts";
import { KEY } from "../load/http.ts";
import { flatOut, type Tally, times } from "../load/loops.ts";
import { idText } from "../model/ids.ts";
import type { Standings } from "../model/standings.ts";
import { CPU, rateAgainstItself, timesBetter } from "../report/row.ts";
import { rounded } from "../report/wording.ts";
import { type Broker, startKafkaMock, startNats } from "../servers/brokers.ts";
import { Rankledger } from "../servers/rankledger.ts";
import { freePort } from "../servers/sandbox.ts";
import { cpuSeconds } from "../servers/usage.ts";
import type { Board } from "../sides/board.ts";
import { writes } from "../sides/http-writes.ts";
import { smallBoard } from "../stage.ts";
import type { Context, Findings } from "./scenario.ts";

/** As many as the Kafka mock is sure to keep. */
const EVENTS_PER_ROUND = 100_000;
const WARM_UP_ROUNDS = 4;
const ROUNDS = WARM_UP_ROUNDS + 10;
const POLL_MS = 10;
const MESSAGE_SIZES = { "one event a message": 1, "a match of 10 a message": 10 };

export async function* consume({ options, sandbox }: Context): Findings {
  const server = await Rankledger.start(sandbox, options);
  const board = await smallBoard(server, options);
  for (const start of [startNats, startKafkaMock])
    for (const shape of Object.entries(MESSAGE_SIZES)) yield* sideBySide(server, board, await start(sandbox), shape);
}

/** Takes turns between batches over HTTP and a backlog of as many events, which builds while the consumer is paused. */
async function* sideBySide(
  server: Rankledger,
  board: Board,
  broker: Broker,
  [shape, size]: [string, number],
): Findings {
  const { standings, season } = board;
  const http = writes(board);
  const port = await freePort();
  const consumer = server.command(["consume", broker.address, "--season", season, "--metrics-port", `${port}`]);
  await consumer.ready(async () => (await recordedBy(port)) === 0);
  /** The server is asked, since the consumer's metrics wait for the broker. Asking costs it CPU, so that starts late. */
  async function drain(leastSeconds: number): Promise<Tally> {
    const total = (await eventsTaken(server)) + EVENTS_PER_ROUND;
    const seconds = await secondsFor(async () => {
      process.kill(consumer.pid, "SIGCONT");
      await setTimeout(1000 * leastSeconds);
      while ((await eventsTaken(server)) < total) await setTimeout(POLL_MS);
    });
    return { operations: EVENTS_PER_ROUND, seconds, latenciesMs: [seconds * 1000] };
  }

  const [direct, consumed] = [[], []] as Awaited<ReturnType<typeof metered>>[][];
  const brokerBefore = cpuSeconds([broker.pid]);
  let publishingSeconds = 0;
  for (let round = 1; round <= ROUNDS; round++) {
    await untilIdle([server.pid, broker.pid]);
    direct.push(await metered(board.pids, () => flatOut(http, times(EVENTS_PER_ROUND / http.size))));
    process.kill(consumer.pid, "SIGSTOP");
    const before = cpuSeconds([broker.pid]);
    await broker.publish(messagesOf(standings, size));
    await untilIdle([server.pid, broker.pid]);
    publishingSeconds += cpuSeconds([broker.pid]) - before;
    consumed.push(await metered([consumer.pid], () => drain(direct[round - 1].seconds)));
    await until("the consumer's count", async () => (await recordedBy(port)) === (round * EVENTS_PER_ROUND) / size);
  }
  await untilIdle([broker.pid]);
  const brokerSeconds = cpuSeconds([broker.pid]) - brokerBefore - publishingSeconds;
  await consumer.end("SIGTERM");
  await http.verify();

  const ours = summary("consume", consumed.slice(WARM_UP_ROUNDS));
  const batches = summary("batches over HTTP", direct.slice(WARM_UP_ROUNDS));
  const { players } = standings;
  const rate = rateAgainstItself(`consume from ${broker.name}, ${shape}`, ours, batches, timesBetter(0.8));
  yield { ...rate, latencyMs: undefined, players };
  const brokerCost = rounded((1e6 * brokerSeconds) / (ROUNDS * EVENTS_PER_ROUND));
  yield {
    name: `the consumer of ${broker.name}, an event, with ${shape}`,
    unit: CPU,
    value: ours.cpuMicroseconds,
    note: `the broker takes ${brokerCost}, and the server ${rounded(batches.cpuMicroseconds)}`,
    players,
  };
}

function messagesOf(standings: Standings, size: number): string[] {
  const { playerIds, eventIds } = standings.workload;
  const { players, scores, firstEvent, completedAt } = standings.move(EVENTS_PER_ROUND);
  const time = new Date(completedAt).toISOString();
  const events = players.map((player, i) =>
    JSON.stringify({
      completed_at: time,
      event_id: idText(eventIds, firstEvent + i),
      player_id: idText(playerIds, player),
      score: scores[i],
    }),
  );
  if (size === 1) return events;
  return Array.from(
    { length: events.length / size },
    (_, i) => `{"events":[${events.slice(i * size, (i + 1) * size)}]}`,
  );
}

async function recordedBy(port: number): Promise<number> {
  const metrics = await (await fetch(`http://${LOOPBACK}:${port}/metrics`)).text();
  return Number(/outcome="recorded"} (\d+)/.exec(metrics)?.[1]);
}

async function eventsTaken({ port }: Rankledger): Promise<number> {
  const answer = await fetch(`http://${LOOPBACK}:${port}/metrics`, { headers: { authorization: `Bearer ${KEY}` } });
  const counts = (await answer.text()).matchAll(/^rankledger_events_total\S* (\d+)/gm);
  return [...counts].reduce((total, [, count]) => total + Number(count), 0);
}
