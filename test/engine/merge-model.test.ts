import { expect, test } from "vitest";
import { writeCheckpoint } from "../../src/engine/ledger/checkpoint.ts";
import { withTeams } from "../simulation/check-groups.ts";
import { openNode } from "../support/engine.ts";
import { MergeModel } from "../support/merge-model.ts";
import { random } from "../support/naive.ts";
import { audit } from "../support/seasons.ts";
import { someSettings, Workload } from "../support/workload.ts";

const gist = ({ status, code, score }) => (status === "rejected" ? { status, code } : { status, score: score ?? null });

test.each(Array.from({ length: 24 }, (_, seed) => seed))(
  "seed %i: merged histories fold as the model's",
  async (seed) => {
    const next = random(seed);
    const settings = withTeams({ ...someSettings(next), grace_seconds: 1 });
    const model = new MergeModel(settings);
    const workload = new Workload(next, settings, 7);
    const options = { rememberedEvents: 8 };
    let node = await openNode(options);
    await node.board("arena", settings);
    const merged = new Set<string>();

    for (let step = 0; step < 40; step++) {
      const { now } = node.time;
      // Player 0 sends score versions, which the model cannot mix with other events.
      const [from, into] = [`p${1 + next(8)}`, `p${1 + next(8)}`];
      if (next(5) === 0) {
        const body = { into, merge_id: `m${step}`, reason: "test" };
        const path = `/admin/v1/players/${from}:merge`;
        const preview = await node.call("POST", path, { ...body, dry_run: true });
        const answer = await node.call("POST", path, body);
        expect([preview.status, answer.status === 200]).toEqual([
          answer.status,
          !merged.has(from) && model.newest(into) !== from,
        ]);
        if (answer.status === 200) {
          merged.add(from);
          model.merge(from, into);
          const timeless = ({ after, ...rest }) => ({
            ...rest,
            after: settings.ties === "earliest" ? after?.score : after,
          });
          expect(preview.body.seasons.map(timeless)).toEqual(answer.body.seasons.map(timeless));
        }
      } else if (next(3)) {
        const events = Array.from({ length: 1 + next(6) }, () => workload.event(now));
        // One match, played under two ids.
        if (next(2)) events.push({ ...events[0], player_id: `p${1 + next(6)}`, score_version: undefined });
        // A batch's events for old ids are decided after the others, hop by hop, so only some batches have a known order.
        const batches = events.some(({ player_id }) => merged.has(player_id))
          ? events.map((event) => [event])
          : [events];
        for (const batch of batches)
          expect((await node.apply("arena", batch)).map(gist)).toEqual(batch.map((event) => model.submit(event)));
      } else {
        for (const adjustment of Array.from({ length: 1 + next(4) }, () => workload.adjustment(now))) {
          if (adjustment.kind === "unban") adjustment.scope = "season";
          expect(gist((await node.adjust("arena", [adjustment]))[0])).toEqual(model.adjust(adjustment, now));
        }
      }
      node.time.now += [0, 1, 2000][next(3)];
      if (next(12) === 0) await writeCheckpoint(node.store, (await node.engine.season("arena")).season);
      if (next(10) === 0) node = await openNode({ ...options, store: node.store, time: node.time });

      expect(await node.top("arena")).toEqual(model.entries());
      for (const name of settings.segments) {
        const value = `v${next(3)}`;
        expect(await node.top("arena", `&segment=${name}:${value}`)).toEqual(model.entries({ name, value }));
      }
    }
    if (settings.teams)
      expect((await node.ok("GET", "/v1/seasons/arena/teams/top")).entries).toMatchObject(model.teams());
    expect(await audit(node, "arena.1")).toMatchObject({ ok: true, differences: [] });
    expect(node.logged).toEqual([]);
  },
);
