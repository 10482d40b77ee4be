import { secondsFor } from "../load/clock.ts";
import { type Measured, metered, summary, untilIdle } from "../load/compare.ts";
import { get, parseAnswer, post, put } from "../load/http.ts";
import { flatOut, forSeconds, type Load, times, warmUp } from "../load/loops.ts";
import { GAME } from "../model/game.ts";
import { idText } from "../model/ids.ts";
import { scramble } from "../model/scramble.ts";
import { cpuAgainstItself, p99, timesBetter } from "../report/row.ts";
import { Rankledger } from "../servers/rankledger.ts";
import { residentBytes } from "../servers/usage.ts";
import type { Context, Findings } from "./scenario.ts";

const PROFILES_PER_REQUEST = 5000;
const PROFILE_ROOM = 100;

const nameOf = (player: number): string => `Sim ${scramble(player).toString(36)}`;

export async function* profiles({ options, sandbox }: Context): Findings {
  const server = await Rankledger.start(sandbox, options);
  const { port } = server;
  const requests = Math.ceil(options.players / PROFILES_PER_REQUEST);
  const players = requests * PROFILES_PER_REQUEST;
  const measure = async (name: string, load: Load, more: () => boolean): Promise<Measured> => {
    await untilIdle([server.pid]);
    return summary(name, [await metered([server.pid], () => flatOut(load, more))]);
  };
  let named = 0;
  const batches: Load = {
    port,
    connections: 2,
    size: PROFILES_PER_REQUEST,
    async send(connection) {
      await post(connection, "/internal/v1/profiles", PROFILES_PER_REQUEST * PROFILE_ROOM, (out) => {
        for (let i = 0; i < PROFILES_PER_REQUEST; i++, named++) {
          GAME.playerIds.write(out.ascii(i === 0 ? '{"profiles":[{"player_id":"' : ',{"player_id":"'), named);
          out.ascii(`","display_name":"${nameOf(named)}"}`);
        }
        out.ascii("]}");
      });
    },
  };
  const singles: Load = {
    port,
    connections: 64,
    size: 1,
    async send(connection) {
      const player = named++;
      const path = `/internal/v1/players/${idText(GAME.playerIds, player)}/profile`;
      await put(connection, path, PROFILE_ROOM, (out) => out.ascii(`{"display_name":"${nameOf(player)}"}`));
    },
  };
  const searches: Load = {
    port,
    connections: 1,
    size: 1,
    async send(connection) {
      const name = nameOf(Math.floor(Math.random() * players));
      const path = `/internal/v1/players?name=${encodeURIComponent(name.toLowerCase())}`;
      const found = parseAnswer<{ players: { display_name: string }[] }>(
        await get(connection, (out) => out.ascii(path)),
      );
      if (found.players[0]?.display_name !== name) throw new Error(`wrong answer: ${name} was not found`);
    },
  };

  const inBatches = await measure("in batches", batches, times(requests));
  await warmUp(singles);
  const alone = await measure("a single PUT", singles, forSeconds(options.seconds));
  yield { ...cpuAgainstItself("a new profile, in batches", inBatches, alone, timesBetter(10)), players };
  yield {
    name: "memory a profile: the whole process",
    unit: "bytes",
    value: residentBytes(server.pid) / named,
    players,
  };
  await server.stop("SIGTERM");
  yield { name: "restart with those profiles", unit: "s", value: await secondsFor(() => server.resume()), players };
  const { latenciesMs } = await flatOut(searches, forSeconds(options.seconds));
  yield { ...p99("a search by name", latenciesMs), players };
}
